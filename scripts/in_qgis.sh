#!/usr/bin/env bash
# Runs a command with a QGIS and the test dependencies on its paths, setting them up if need be.
#
#     [QGIS=installed|conda|debian|oldest|newest] scripts/in_qgis.sh COMMAND...
#
# `oldest` and `newest` have no QGIS. They hold the two ends of the libraries that `core` supports.
set -e
source "$(dirname "$0")/setup.sh"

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

requirements=$ROOT/scripts/requirements-test.txt
case ${QGIS:=$(default_qgis)} in
installed)
    prefix=$(dirname "$(dirname "${qgis_process:?is not on the PATH}")")
    venv=$TERRAGLASS_CACHE/venv${prefix//\//-}
    ;;
conda)
    prefix=$TERRAGLASS_CACHE/qgis-3.44
    venv=$TERRAGLASS_CACHE/venv-conda
    use_conda "$prefix" qgis=3.44 scipy matplotlib scikit-learn jinja2 threadpoolctl
    ;;
debian)
    prefix=/usr
    venv=$TERRAGLASS_CACHE/venv-debian
    apt_install qgis python3-qgis python3-gdal gdal-bin python3-venv python3-scipy \
        python3-matplotlib python3-jinja2 python3-sklearn python3-threadpoolctl
    ;;
oldest)
    prefix=$TERRAGLASS_CACHE/gdal-oldest
    venv=$TERRAGLASS_CACHE/venv-oldest
    requirements=$ROOT/scripts/requirements-oldest.txt
    use_conda "$prefix" python=3.9 gdal=3.3
    ;;
newest)
    prefix=$TERRAGLASS_CACHE/gdal-newest
    venv=$TERRAGLASS_CACHE/venv-newest
    requirements=$ROOT/scripts/requirements-newest.txt
    use_conda "$prefix" python=3.12 gdal libgdal
    ;;
*)
    echo "QGIS must be installed, conda, debian, oldest or newest, not '$QGIS'" >&2
    exit 2
    ;;
esac

make_venv "$venv" "$requirements" "$prefix/bin/python3" --system-site-packages

export PATH=$venv/bin:$prefix/bin:$PATH
# Processing is itself a plugin. scripts/ is there for its modules, such as qgis_profile.
export PYTHONPATH=$ROOT/scripts:$prefix/share/qgis/python/plugins${PYTHONPATH:+:$PYTHONPATH}
export PROJ_NETWORK=OFF QT_QPA_PLATFORM=${QT_QPA_PLATFORM:-offscreen}
exec "$@"
