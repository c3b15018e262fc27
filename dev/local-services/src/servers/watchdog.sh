# Stops a server when its parent closes the shutdown pipe or exits, even by `kill -9`.
#
# This script leads the server's process group. Standard input is the shutdown pipe. The parent
# writes the server's pid to it, and nothing more.
trap '' HUP INT
read -r server
read -r _

kill -INT 0
kill -CONT 0 # A paused server cannot handle the signal.

remaining_polls=100
while [ "$remaining_polls" -gt 0 ] && kill -0 "$server"; do
    sleep 0.1
    remaining_polls=$((remaining_polls - 1))
done
kill -KILL 0
