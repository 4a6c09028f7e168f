name: bonebook
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14
  - pip
  - c-compiler
  - pip:
      - -r requirements.lock
      - -e .
