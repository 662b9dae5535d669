# The manual as a site. scripts/site builds it.
site_name: Parifold
site_description: A fast decoder of LDPC and LTE turbo codes, on CUDA, OpenCL and SIMD CPUs
site_dir: build/site
# Links name their .html files, so that the site can be read without a server.
use_directory_urls: false
hooks: [scripts/manual/hooks.py]
watch: [README.md, CONTRIBUTING.md, CHANGELOG.md, python/parifold, include/parifold]
extra_css: [site.css]

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.footer
    - search.highlight
    - toc.follow

markdown_extensions:
  - attr_list
  - def_list
  - footnotes
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as GitHub's.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search:
      # It splits qualified names and calls, but not at underscores.
      separator: '[\s\-,:;!=*\[\]()"`/]+|\.(?!\d)|&[lg]t;'
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
            docstring_section_style: list
            line_length: 80
  - mkdoxy:
      full-doc: false
      save-api: build/doxygen
      projects:
        parifold:
          src-dirs: include/parifold
          template-dir: scripts/manual/doxygen
          doxy-cfg:
            # mkdoxy would link to a page for each class, and this site has one for each language.
            AUTOLINK_SUPPORT: false
            EXAMPLE_PATH: ""
            EXTRACT_ALL: true
            TYPEDEF_HIDES_STRUCT: true

nav:
  - Home: index.md
  - Start:
      - start/install.md
      - start/first-decode.md
      - start/concepts.md
      - start/glossary.md
  - Tutorials:
      - tutorials/error-rate-curve.md
      - tutorials/nr-harq.md
      - tutorials/dvb-s2.md
      - tutorials/ccsds.md
      - tutorials/key-of-bits.md
      - tutorials/key-from-samples.md
      - tutorials/short-code.md
      - tutorials/quantum-memory.md
      - tutorials/pytorch.md
      - tutorials/real-time-loop.md
  - Codes:
      - codes/own-matrix.md
      - codes/nr.md
      - codes/lte.md
      - codes/dvb.md
      - codes/wifi-wimax.md
      - codes/ccsds.md
      - codes/long.md
  - How-to:
      - how-to/input.md
      - how-to/symbols.md
      - how-to/devices.md
      - how-to/simulate.md
      - how-to/design-codes.md
      - how-to/harq.md
      - how-to/real-time.md
      - how-to/reconcile-keys.md
      - how-to/quantum-codes.md
      - how-to/python.md
      - how-to/cpp.md
      - how-to/sionna.md
      - how-to/gnuradio.md
      - how-to/openairinterface.md
      - how-to/other-tools.md
  - Reference:
      - reference/python.md
      - reference/cpp.md
      - reference/c.md
      - reference/command.md
      - reference/options.md
      - reference/outcomes.md
      - reference/matrix-files.md
      - reference/frame-files.md
      - reference/key-messages.md
      - reference/stored-formats.md
      - reference/kernels.md
  - Algorithms:
      - algorithms/ldpc.md
      - algorithms/turbo.md
      - algorithms/osd.md
      - algorithms/relay.md
      - algorithms/demapping.md
      - algorithms/llr-scale.md
      - algorithms/false-passes.md
      - algorithms/long-codes.md
      - algorithms/reconciliation.md
  - Performance:
      - performance/speed.md
      - performance/error-rates.md
  - Contributing:
      - contributing/index.md
      - contributing/architecture.md
      - contributing/kernels.md
      - contributing/extending.md
      - contributing/testing.md
      - contributing/tuning.md
  - Changelog: changelog.md
