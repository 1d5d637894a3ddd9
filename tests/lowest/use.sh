#!/bin/sh
# Uses each dependency through the dynacheck and pytest that are on the PATH.
set -eu
unset PYTHONDONTWRITEBYTECODE  # the libraries are installed uncompiled, and each command would compile them again
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

for command in "" run watch replay compare report export rules serve cleanup resolvers; do
  dynacheck $command --help > /dev/null
done
dynacheck run reference --api all --effort quick --baseline known.toml --update-baseline
if grep "^\[defects" known.toml; then exit 1; fi  # an update exits 0 whatever it finds
dynacheck compare reference dynacheck-report --effort quick --rule write.count-total > /dev/null
pytest -q -n 1 --dynacheck reference -k 'explore-01 or write.count-total'
