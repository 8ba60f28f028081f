#!/usr/bin/env bash
# Runs a command with a QGIS and the test dependencies on its paths, setting them up if need be.
#
#     [QGIS=installed|conda|debian] scripts/in_qgis.sh COMMAND...
set -e
source "$(dirname "$0")/setup.sh"

conda_tool=$(type -P micromamba mamba conda | head -1)
qgis_process=$(type -P qgis_process || true)

default_qgis() {
    if [[ $qgis_process =~ ^(/usr)?/bin/ && -f /etc/debian_version ]]; then
        echo debian # installed already, but its Python may lack venv, which only apt can add
    elif [[ $qgis_process ]]; then
        echo installed
    elif [[ $conda_tool ]]; then
        echo conda
    else
        echo debian
    fi
}

case ${QGIS:=$(default_qgis)} in
installed)
    prefix=$(dirname "$(dirname "${qgis_process:?is not on the PATH}")")
    venv=$TERRAGLASS_CACHE/venv${prefix//\//-}
    ;;
conda)
    prefix=$TERRAGLASS_CACHE/qgis-3.44
    venv=$TERRAGLASS_CACHE/venv-conda
    if [[ ! -f $prefix/.complete ]]; then
        echo "Installing QGIS 3.44 from conda-forge into $prefix" >&2
        rm -rf "$prefix"
        "${conda_tool:?needs micromamba, mamba or conda}" create -y -q -p "$prefix" \
            --override-channels -c conda-forge \
            qgis=3.44 scipy matplotlib scikit-learn jinja2 threadpoolctl >&2
        touch "$prefix/.complete"
    fi
    export CONDA_PREFIX=$prefix
    for package in gdal proj4 qgis; do
        source "$prefix/etc/conda/activate.d/$package-activate.sh"
    done
    ;;
debian)
    prefix=/usr
    venv=$TERRAGLASS_CACHE/venv-debian
    apt_install qgis python3-qgis python3-gdal gdal-bin python3-venv python3-scipy \
        python3-matplotlib python3-jinja2 python3-sklearn python3-threadpoolctl
    ;;
*)
    echo "QGIS must be installed, conda or debian, not '$QGIS'" >&2
    exit 2
    ;;
esac

make_venv "$venv" "$ROOT/scripts/requirements-test.txt" "$prefix/bin/python3" --system-site-packages

export PATH=$venv/bin:$prefix/bin:$PATH
# Processing is itself a plugin. scripts/ is there for its modules, such as qgis_profile.
export PYTHONPATH=$ROOT/scripts:$prefix/share/qgis/python/plugins${PYTHONPATH:+:$PYTHONPATH}
export PROJ_NETWORK=OFF QT_QPA_PLATFORM=${QT_QPA_PLATFORM:-offscreen}
exec "$@"
