id: parifold_ccsds_receiver
label: Parifold CCSDS Receiver
category: '[Parifold]'
flags: [python]

parameters:
-   id: code
    label: Code
    dtype: string
    default: ccsds-turbo:k=1784,rate=1/2,randomizer=255
-   id: input
    label: Input
    dtype: enum
    default: llrs
    options: [llrs, symbols]
    option_labels: [LLRs, Symbols]
    option_attributes:
        type: [float, complex]
-   id: positive_is_one
    label: Positive Means
    dtype: enum
    default: 'True'
    options: ['True', 'False']
    option_labels: [1 (GNU Radio), 0 (Parifold)]
    hide: ${ 'part' if input == 'llrs' else 'all' }
-   id: auto_scale
    label: Fit the Scale
    dtype: enum
    default: 'False'
    options: ['False', 'True']
    option_labels: ['No', 'Yes']
    hide: ${ 'part' if input == 'llrs' else 'all' }
-   id: modulation
    label: Modulation
    dtype: enum
    default: bpsk
    options: [bpsk, qpsk]
    option_labels: [BPSK, QPSK]
    hide: ${ 'none' if input == 'symbols' else 'all' }
-   id: output
    label: Output
    dtype: enum
    default: bytes
    options: [bytes, bits]
    option_labels: [Packed Bytes, Bits]
-   id: drop_failed
    label: Failed Frames
    dtype: enum
    default: 'False'
    options: ['False', 'True']
    option_labels: [Keep, Drop]
    hide: part
-   id: iterations
    label: Iterations
    dtype: int
    default: '0'
    hide: ${ 'none' if iterations else 'part' }
-   id: osd
    label: OSD
    dtype: enum
    default: None
    options: [None, '0', '1', '2']
    option_labels: ['Off', Order 0, Order 1, Order 2]
    hide: ${ 'part' if osd == 'None' else 'none' }
-   id: device
    label: Device
    dtype: string
    default: auto
-   id: threads
    label: Threads
    dtype: int
    default: '0'
    hide: part
-   id: batch
    label: Batch (frames)
    dtype: int
    default: '0'
    hide: part
-   id: max_latency
    label: Max Latency (s)
    dtype: real
    default: '0.02'

inputs:
-   domain: stream
    dtype: ${ input.type }

outputs:
-   domain: stream
    dtype: byte
-   domain: message
    id: outcomes
    optional: true

asserts:
- ${ code.startswith('ccsds-') }
- ${ iterations >= 0 }
- ${ threads >= 0 }
- ${ batch >= 0 }
- ${ 0 <= max_latency <= 3600 }

templates:
    imports: from gnuradio import parifold
    make: |-
        parifold.ccsds_receiver(
            ${code},
            input=${repr(str(input))},
            output=${repr(str(output))},
            % if input == 'llrs':
            positive_is_one=${positive_is_one},
            auto_scale=${auto_scale},
            % else:
            modulation=${repr(str(modulation))},
            % endif
            drop_failed=${drop_failed},
            iterations=${iterations},
            osd=${osd},
            device=${device},
            threads=${threads},
            batch=${batch},
            max_latency=${max_latency})

documentation: |-
    Finds the sync markers in a CCSDS stream, and decodes the frames after them. The stream may start anywhere, and may have either sign.

    Code is a name of ccsds-turbo, ccsds-ar4ja, ccsds-c2 or ccsds-tc. Put the mission's randomizer in it, as in randomizer=255.

    Iterations, Threads and Batch choose their own values when they are 0. Device is auto, cpu, cuda or opencl. Max Latency is the longest that a frame waits for its batch to fill.

    Each frame has the tags ok, iterations and position. The port "outcomes" gives the same as a dictionary.

file_format: 1
