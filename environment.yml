# Everything that builds, runs and tests joinbench, for a machine where you cannot install packages.
name: joinbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cmake>=3.20
  - make
  - pkg-config
  - openmpi=5
  - hdf5=2.*=mpi_openmpi_*
  - libhwloc
  - libxml2-devel # pkg-config cannot resolve hwloc without this and zlib
  - zlib
  - jansson
  - xxhash
  - bison
  - flex
  - liblzf
  # joinbench-report, joinbench-import and joinbench-export
  - python=3.12
  - numpy
  - h5py
  - matplotlib-base
  - pandas
  - pytables
  - pyarrow
  # The tests
  - cmocka
  - pytest
  - netcdf4
  - pip
  - setuptools
  - wheel
