#!/bin/sh
# venv, then pip install of a local wheel.
. workloads/prelude.sh
needs python3
python3 -c 'import ensurepip' 2>/dev/null || lacking python3-venv
python3 - <<'X'
import zipfile
with zipfile.ZipFile("hi-1-py3-none-any.whl", "w") as z:
    z.writestr("hi.py", "V=42\n")
    z.writestr("hi-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hi\nVersion: 1\n")
    z.writestr("hi-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    z.writestr("hi-1.dist-info/RECORD", "")
X
python3 -m venv v; v/bin/pip -q --disable-pip-version-check install --no-index hi-1-py3-none-any.whl
[ "$(v/bin/python -c 'import hi; print(hi.V)')" = 42 ]
