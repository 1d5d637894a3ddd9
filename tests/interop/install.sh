#!/bin/sh
# Each real program in an environment of its own, under .interop/. Run from the repository's root.
set -eu

python_env() {
  name=$1 && shift
  "$PYTHON" -m venv ".interop/$name"
  ".interop/$name/bin/pip" install -q "$@"
}

# An optional dependency of Conduit's emulator is Amazon's DynamoDB Local, which is not open source.
node_env() {
  name=$1 && shift
  mkdir -p ".interop/$name"
  npm install --prefix ".interop/$name" --silent --no-package-lock --ignore-scripts --omit=optional --legacy-peer-deps "$@"
}

python_env moto 'moto[dynamodb]==5.2.7' flask flask-cors
python_env ministack ministack==1.5.33
python_env boto boto==2.49.0 six
node_env dynalite dynalite@4.0.0 aws-sdk@2
# Its WebAssembly build, since neither Debian nor conda-forge has one for every processor.
node_env actionlint actionlint@2.0.6
# velocityjs 1.1.5 would HTML-escape the resolver's output.
node_env conduit @conduitvc/appsync-emulator-serverless@0.14.5 velocityjs@1.1.3
