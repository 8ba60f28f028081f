# Set-up steps shared by the shell scripts. Each returns at once when its work is already done,
# and reports on stderr, so that stdout belongs to the command that follows.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export TERRAGLASS_CACHE=${TERRAGLASS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/terraglass}

# apt_install PACKAGE...
apt_install() {
    local package missing=() sudo=sudo
    for package; do
        [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *" installed" ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID)) || sudo=
    echo "Installing Debian packages: ${missing[*]}" >&2
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

conda_tool=$(type -P micromamba mamba conda | head -1)

# use_conda PREFIX PACKAGE...
use_conda() {
    local prefix=$1 package script
    if [[ ! -f $prefix/.complete ]]; then
        echo "Installing ${*:2} from conda-forge into $prefix" >&2
        rm -rf "$prefix"
        "${conda_tool:?needs micromamba, mamba or conda}" create -y -q -p "$prefix" \
            --override-channels -c conda-forge "${@:2}" >&2
        touch "$prefix/.complete"
    fi
    export CONDA_PREFIX=$prefix
    for package in gdal proj4 qgis; do
        script=$prefix/etc/conda/activate.d/$package-activate.sh
        [[ ! -f $script ]] || source "$script"
    done
}

# make_venv FOLDER REQUIREMENTS PYTHON [VENV_OPTION...]
make_venv() {
    local folder=$1 requirements=$2 python=$3
    cmp -s "$requirements" "$folder/installed.txt" && return 0
    echo "Installing ${requirements#"$ROOT"/} into $folder" >&2
    "$python" -m venv "${@:4}" "$folder"
    # GDAL's bindings are compiled against one numpy, so only a stated version may replace it.
    { cat "$requirements"; "$folder/bin/python" -m pip list --format=freeze; } |
        sed -n '/^numpy==/p' | sed -n 1p >"$folder/numpy.txt"
    "$folder/bin/python" -m pip install -q -r "$requirements" -r "$folder/numpy.txt" >&2
    cp "$requirements" "$folder/installed.txt"
}
