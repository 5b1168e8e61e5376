# What the scripts that build for another compiler or system share.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Downloads stay here for the next run.
work=$root/build/$(basename "$0")
mkdir -p "$work"
unset PYTHONPATH

# Goes to a new copy of the checkout, so that the extension in use is left alone.
enter_copy() {
    rm -rf "$work/copy"
    mkdir "$work/copy"
    (cd "$root" && git ls-files -z | xargs -0 cp --parents -t "$work/copy")
    cd "$work/copy"
}

# build_extension SUFFIX COMPILER [LIBRARY]. The flags are those of setup.py.
build_extension() {
    SETUPTOOLS_EXT_SUFFIX=$1 CC=$2 LDSHARED="$2 -shared" \
        python setup.py --quiet egg_info build_ext --inplace ${3:+--link-objects "$3"}
}

# install_wheels FOLDER PLATFORM PYTHON_VERSION [PACKAGE...]: the dependencies, for another system.
install_wheels() {
    uv pip install --quiet --only-binary :all: --target "$1" --python-platform "$2" \
        --python-version "$3" --requirement "$root/pyproject.toml" pytest hypothesis "${@:4}"
}
