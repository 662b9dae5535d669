id: parifold_dvb_s2_receiver
label: Parifold DVB-S2 Receiver
category: '[Parifold]'
flags: [python]

parameters:
-   id: output
    label: Output
    dtype: enum
    default: ts
    options: [ts, bytes, bits]
    option_labels: [Transport Stream, BBFRAME Bytes, BBFRAME Bits]
-   id: gold
    label: Gold Code
    dtype: int
    default: '0'
-   id: stream_id
    label: Stream ID
    dtype: int
    default: '-1'
    hide: ${ 'part' if output == 'ts' else 'all' }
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
    dtype: complex

outputs:
-   domain: stream
    dtype: byte
-   domain: message
    id: outcomes
    optional: true

asserts:
- ${ -1 <= stream_id <= 255 }
- ${ iterations >= 0 }
- ${ threads >= 0 }
- ${ batch >= 0 }
- ${ 0 <= max_latency <= 3600 }

templates:
    imports: from gnuradio import parifold
    make: |-
        parifold.dvb_s2_receiver(
            output=${repr(str(output))},
            gold=${gold},
            % if output == 'ts' and stream_id() >= 0:
            stream_id=${stream_id},
            % endif
            drop_failed=${ drop_failed if output != 'ts' else False },
            iterations=${iterations},
            osd=${osd},
            device=${device},
            threads=${threads},
            batch=${batch},
            max_latency=${max_latency})

documentation: |-
    Finds the PLFRAMEs of DVB-S2 or S2X, reads the mode of each from its header, and decodes them.

    The input has one value for each symbol, after carrier and timing recovery. It may have any gain. A Stream ID of -1 takes the first transport stream that arrives.

    Iterations, Threads and Batch choose their own values when they are 0. Device is auto, cpu, cuda or opencl. Max Latency is the longest that a frame waits for its batch to fill.

    Each frame has the tags ok, iterations and position. The port "outcomes" gives the same as a dictionary.

file_format: 1
