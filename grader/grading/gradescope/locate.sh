set -euo pipefail
# Gradescope keeps one copy of this script beside source/ and one inside it.
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
