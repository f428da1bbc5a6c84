"""type.py SHELL: types each line of stdin at the shell's prompt, on a terminal."""
import os
import pty
import signal
import sys

PROMPT = b"<ready>"
lines = sys.stdin.buffer.readlines()
pid, terminal = pty.fork()
if pid == 0:
    words = sys.argv[1].split()
    os.execvpe(words[0], words, dict(os.environ, TERM="vt100", COLUMNS="1000", PS1=PROMPT.decode()))

signal.alarm(120)
for line in lines:
    # A redrawn line has the prompt too, so each is followed by a mark that only running it prints.
    shown = b""
    while PROMPT not in shown.rpartition(b"<ran>")[2] or (line is not lines[0] and b"<ran>" not in shown):
        shown += os.read(terminal, 65536)
    os.write(terminal, line[:-1] + b"\5; echo '<'ran'>'\n")
os.waitpid(pid, 0)
