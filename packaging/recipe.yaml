# A conda package of this checkout: rattler-build build --recipe packaging/recipe.yaml --output-dir /tmp/aggr-conda
package:
  name: aggr
  version: 2.0.0

source:
  path: ..

build:
  skip: win
  script: make install PREFIX="$PREFIX"

requirements:
  build:
    - ${{ compiler('c') }}
    - make
  host:
    - bzip2
    - isa-l
    - jansson
    - libcurl
    - liblzma-devel
    - libutf8proc
    - pcre2
    - xxhash
    - yaml
    - zstd
  ignore_run_exports:
    from_package:
      - xxhash # only its header is used

tests:
  - script:
      - test "$(seq 4 | aggr -o 'sum(.)')" = '{"sum":10}'
  - package_contents:
      files:
        - share/man/man1/aggr.1

about:
  summary: Aggregate newline-delimited JSON by key, window and count
  license: MIT
  license_file: LICENSE
