/* The interface of OpenAirInterface's GPU turbo decoder, served by Parifold. See docs/lte.md. */
#ifndef TURBO_RX_GPU_H
#define TURBO_RX_GPU_H

#define CRC24_A 0
#define CRC24_B 1
#define CRC16 2
#define CRC8 3

#ifdef __cplusplus
extern "C" {
#endif

/* Optional: opens the device now, rather than in the first call. */
void init_alloc(void);
/* Frees all that the library holds. A later call sets it up again. */
void free_ptr(void);

/* Decodes `codeword_num` blocks of n bits. Any thread may call it.
 *
 * y[j] holds 3n + 12 values of any scale, as d0[0] d1[0] d2[0] d0[1] ..., and positive means 1.
 * decoded_bytes[j] gets n / 8 bytes, MSB first, also on failure. f1 and f2 are ignored. With
 * CRC24_A, f_tmp[0] is the filler count of block 0, and f_tmp[1] that of the others. With any other
 * CRC, the counts are ignored.
 *
 * ret[j] is 5 if block j failed, and otherwise its iterations less one, at most 4. Returns the
 * largest ret[j]. On any error it returns 255, and sets every ret[j] to 5. */
unsigned char phy_threegpplte_turbo_decoder_gpu(short** y, unsigned char** decoded_bytes,
                                                unsigned int codeword_num, unsigned short n,
                                                unsigned short f1, unsigned short f2,
                                                unsigned char max_iterations,
                                                unsigned char crc_type, unsigned char* f_tmp,
                                                unsigned char* ret);

#ifdef __cplusplus
}
#endif

#endif
