usable() { "$1" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
if ! usable python3 || ! ldconfig -p | grep libseccomp >/dev/null; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get update
  apt-get install -y python3 python3-venv libseccomp2
  usable python3 || apt-get install -y python3.11 python3.11-venv
fi
python=python3
usable python3 || python=python3.11
"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install -r "$root/source/requirements.txt"
# Matplotlib lists the fonts once here, and not for each submission.
"$root/venv/bin/python" -c 'import matplotlib.pyplot'
