# All that `pip install .` needs, for those without Debian or root:
#   conda env create -f environment.yml && conda activate parifold && pip install .
name: parifold
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - matplotlib-base
  - numpy
  - scipy
  - gcc
  - gxx>=12
  - cmake>=3.26.1
  - ninja
  - cli11
  - fmt
  - libboost-headers
  - libhwy
  - libmatio
  - libsodium
  - libzip
  - nlohmann_json
  - opencl-headers
  - xxhash
  - zlib
  # Without an NVIDIA card, this one can go.
  - cuda-nvcc
