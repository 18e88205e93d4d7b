#!/usr/bin/env bash
# Builds the committed tree in other ways than CI does, and tests each build. On x86-64 Linux:
#
#   tools/platforms.sh CHECK ...
#
# docs/development.md lists the checks and what they need.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$root" tree
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

environment() {
  "${1:-python3}" -m venv --clear "$scratch/venv"
  source "$scratch/venv/bin/activate"
}

main_job() {
  environment
  pip install "$1" matplotlib
  python tree/examples/digits.py
}

core() {
  cmake -S tree -B core --fresh -G Ninja -DPSICORE_TESTS=ON -DPSICORE_WERROR=ON "$@"
  cmake --build core
}

bindings_tests() {
  (cd tree && pytest -q tests/test_{any_input,bounds,kernels,linalg,psi,special}.py tests/stats "$@")
}

check_wheel() {
  environment
  pip install auditwheel build patchelf
  python -m build --outdir dist tree  # the wheel is built from the sdist
  auditwheel repair --wheel-dir repaired dist/*.whl
  main_job repaired/*.whl
  main_job dist/*.tar.gz
  main_job "git+file://$scratch/tree"
}

check_clang() {
  environment
  for openmp in OFF ON; do
    CXX=clang++ pip install "./tree[test]" -Ccmake.define.PSICORE_OPENMP=$openmp -Ccmake.define.PSICORE_WERROR=ON
    python -c 'import psicore; psicore.show_config()'
    bindings_tests tests/test_runtime.py
  done
  pip install ./tree
  ln -s "$(clang++ -print-file-name=libomp.so.5)" libgomp.so.1  # as conda does
  (cd tree && LD_LIBRARY_PATH=$scratch pytest -q tests/test_runtime.py -k 'not instruction')
}

check_no_avx() {
  core
  qemu-x86_64 -cpu Nehalem core/cpp/tests/psicore_tests
}

check_arm() {
  core -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
  qemu-aarch64 -L /usr/aarch64-linux-gnu core/cpp/tests/psicore_tests
}

check_mimic_avx512() {
  environment
  sed -i "s|-mavx512f.*)|-Wno-psabi -include $scratch/tree/tools/mimic_avx512.hpp)|" tree/cpp/src/CMakeLists.txt
  sed -i 's|supports("avx512[a-z]*")|supports("avx2")|g' tree/cpp/src/runtime/isa.cpp
  sed -i '/asm("" : "+v"/d' tree/cpp/src/simd/native.hpp
  pip install "./tree[test]" -Cbuild-dir="$scratch/mimic" -Ccmake.define.PSICORE_TESTS=ON \
    -Ccmake.define.CMAKE_CXX_FLAGS_RELEASE=-O1
  export PSICORE_ISA=avx512
  mimic/cpp/tests/psicore_tests
  bindings_tests
}

check_sanitizers() {
  environment
  CXXFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all" pip install "./tree[test]" \
    -Cbuild-dir="$scratch/sanitized" -Ccmake.define.PSICORE_TESTS=ON -Ccmake.define.CMAKE_CXX_FLAGS_RELEASE=-O1
  ctest --test-dir sanitized --tests-regex core_ --output-on-failure
  # Python is not instrumented, and does not free everything at its exit.
  LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc bindings_tests --capture=sys
}

check_oldest() {
  environment python3.11
  pip install "./tree[test]" numpy==2.0.0 scipy==1.13.0 scikit-learn==1.6.0 threadpoolctl==3.5.0 \
    dask==2025.1.0 pytest==8.0.0
  (cd tree && pytest -q)
}

check_newest() {
  environment "${NEWEST_PYTHON:-python3.14}"
  pip install "./tree[test]"
  pip freeze | grep -iE '^(numpy|scipy)='
  (cd tree && pytest -q)
}

for check in "$@"; do
  echo "== $check"
  ("check_$check")
done
