"""Real git repositories for tests."""

import subprocess

from tests.support.environment import need

_SETTINGS = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"]


def run_git(folder, *arguments, stdin=None):
    command = [need("git"), *_SETTINGS, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, input=stdin, check=True, stdout=subprocess.PIPE).stdout


def commit_all(folder):
    for arguments in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
        run_git(folder, *arguments)
