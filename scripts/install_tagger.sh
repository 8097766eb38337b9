#!/bin/sh
# Installs spaCy's en_core_web_sm into the virtual environment $1. PyPI does not carry it.
set -eu
python="$1/bin/python"
packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")

if [ -d "$packages/en_core_web_sm" ]; then
    exit 0
elif command -v micromamba >/dev/null; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    micromamba create --yes --quiet --no-deps --prefix "$scratch/model" --override-channels --channel conda-forge \
        'spacy-model-en_core_web_sm=3.8'
    find "$scratch/model" -name 'en_core_web_sm*' -prune -exec cp -RL {} "$packages" \;
else
    "$python" -m spacy download en_core_web_sm
fi
