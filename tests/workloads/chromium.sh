#!/bin/sh
# Headless Chromium runs a script in a local file. Its own sandbox needs namespaces.
. workloads/prelude.sh
needs chromium timeout
echo '<p id=a></p><script>a.textContent="v"+6*7</script>' >p.html
timeout 40 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
  --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --no-sandbox \
  --user-data-dir="$d/u" --dump-dom "file://$d/p.html" >o 2>e </dev/null || :
grep -q '>v42<' o || { tail -n 8 e >&2; exit 1; }
