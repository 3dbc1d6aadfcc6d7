# Ends whenever other commands have failed than before, with their output as its termination message, and the kubelet
# starts it again. That is how a failure reaches the status, with no permission in the pod and with sshd running on.
_run=/run/devcontainer
trap 'exit 0' TERM

failed() {
    sed -n 's/\( ended with exit code [0-9]*\):.*/\1/p' "$1" 2>/dev/null
}

while [ "$(failed $_run/state/failures)" = "$(failed $_run/reported)" ]; do
    sleep 2 &
    wait $!
done
cat $_run/state/failures >$_run/reported 2>/dev/null
tail -c 3000 $_run/reported >/dev/termination-log
