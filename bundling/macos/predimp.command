#!/bin/sh
# With no arguments, as on a double-click, this opens the dashboard. Otherwise it is the command.
python="$(dirname "$0")/python/bin/python3"
# Matplotlib keeps its list of fonts there, so that there is only one folder to clear away.
export MPLCONFIGDIR="$HOME/Library/Caches/predimp"
if [ ! -x "$python" ]; then
  echo "Unzip predimp first, and leave predimp.command in the new folder."
elif [ $# -gt 0 ]; then
  exec "$python" -I -m predimp_core "$@"
elif "$python" -I -m predimp_core.command.desktop "$HOME/Library/Caches/predimp"; then
  exit 0
else
  echo "predimp has stopped. The reason is above, and \"Read me\" beside predimp says what to try."
fi
echo "Press Return to close."
read -r _
exit 1
