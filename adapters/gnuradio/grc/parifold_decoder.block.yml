id: parifold_decoder
label: Parifold Decoder
category: '[Parifold]'
flags: [python]

parameters:
-   id: code
    label: Code
    dtype: string
    default: wifi:n=648,rate=1/2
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
    hide: ${ 'none' if input == 'llrs' else 'all' }
-   id: auto_scale
    label: Fit the Scale
    dtype: enum
    default: 'False'
    options: ['False', 'True']
    option_labels: ['No', 'Yes']
    hide: ${ 'part' if input == 'llrs' else 'all' }
-   id: modulation
    label: Modulation
    dtype: string
    default: ''
    hide: ${ 'none' if input == 'symbols' and not len(points) else 'all' }
-   id: points
    label: Points
    dtype: complex_vector
    default: '[]'
    hide: ${ 'part' if input == 'symbols' else 'all' }
-   id: output
    label: Output
    dtype: enum
    default: bits
    options: [bits, bytes, ts]
    option_labels: [Bits, Packed Bytes, Transport Stream]
-   id: drop_failed
    label: Failed Frames
    dtype: enum
    default: 'False'
    options: ['False', 'True']
    option_labels: [Keep, Drop]
    hide: ${ 'all' if output == 'ts' else 'part' }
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
- ${ len(code) > 0 }
- ${ iterations >= 0 }
- ${ threads >= 0 }
- ${ batch >= 0 }
- ${ 0 <= max_latency <= 3600 }

templates:
    imports: from gnuradio import parifold
    make: |-
        parifold.decoder(
            ${code},
            input=${repr(str(input))},
            output=${repr(str(output))},
            % if input == 'llrs':
            positive_is_one=${positive_is_one},
            auto_scale=${auto_scale},
            % elif len(points()):
            modulation=${points},
            % else:
            modulation=${modulation},
            % endif
            drop_failed=${ drop_failed if output != 'ts' else False },
            iterations=${iterations},
            osd=${osd},
            device=${device},
            threads=${threads},
            batch=${batch},
            max_latency=${max_latency})

documentation: |-
    Decodes the frames of an LDPC or turbo code. They must follow one another from the first item on.

    Code is a name, such as nr-ldpc:bg=1,z=384, or the path of a matrix file. GNU Radio's soft decoders give a positive value for a 1, which is the default here.

    For symbols, Modulation is a name such as qpsk or 16qam, or is empty for the code's own. GNU Radio labels its constellations differently. For one of those, set Points to its points().

    Iterations, Threads and Batch choose their own values when they are 0. Device is auto, cpu, cuda or opencl. Max Latency is the longest that a frame waits for its batch to fill.

    Each frame has the tags ok, iterations and position. The port "outcomes" gives the same as a dictionary.

file_format: 1
