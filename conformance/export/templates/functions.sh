# repeat TEXT COUNT
repeat() { TEXT=$1 awk -v n="$2" 'BEGIN { text = ENVIRON["TEXT"]; while (n-- > 0) printf "%s", text }'; }

# send URL CURL_OPTION... < BODY
send() {
  : >"$WORK/reply"
  curl --silent --show-error --noproxy '*' --max-time 30 --header 'expect:' --data-binary @- \
    --output "$WORK/reply" --dump-header "$WORK/headers" --write-out '%{http_code}' --url "$@" >"$WORK/status"
}

# dynamodb OPERATION < BODY
dynamodb() {
  send "$DYNAMODB_ENDPOINT" --header "x-amz-target: $VERSION.$1" --header 'content-type: application/x-amz-json-1.0' \
    --header "authorization: $SIGNED" --header 'x-amz-date: 20260101T000000Z'
}

show() { printf '%s: %s ' "$1" "$(cat "$WORK/status")"; head -c 2000 "$WORK/reply" | tr -d '\000-\037'; echo; }

flat() { LC_ALL=C tr -d '\000-\037\200-\377' <"$WORK/reply"; }

# codes MEMBER
codes() { flat | grep -Eo "\"$1\" *: *\"[^\"]+" | sed 's/.*["#]/ /' | tr -d '\n'; }

# outcome_is REGEX, of the last reply's status, its error code, and the codes of its actions' failures
outcome_is() { printf '%s\n' "$(cat "$WORK/status")$(codes __type)$(codes Code)" | grep -Eq "$1"; }

has_unprocessed() { flat | grep -Eq '"Unprocessed(Items|Keys)" *: *[{] *"'; }

# arrange OPERATION BODY
arrange() {
  printf %s "$2" | dynamodb "$1"
  [ "$(cat "$WORK/status")" = 200 ] || { show "$1 failed"; exit 3; }
}

# await TABLE
await() {
  for _ in $(seq 60); do
    printf '{"TableName":"%s"}' "$1" | dynamodb DescribeTable
    grep -Eq 'CREATING|UPDATING|DELETING' "$WORK/reply" || break
    sleep 1
  done
  found=$(sed -n 's|.*"TableArn" *: *"\([^"]*:table/\).*|\1|p' "$WORK/reply")
  ARN=${found:-$ARN}
}
