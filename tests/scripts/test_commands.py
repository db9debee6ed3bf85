"""The conventions that every command shares."""

import unittest
from pathlib import Path

from support import program, run

COMMANDS = [Path(program(variable)) for variable in ("BAKE", "INSPECT", "TUNE") if program(variable)]


class Conventions(unittest.TestCase):
    def test_help_and_version(self) -> None:
        for command in COMMANDS:
            done = run(command, "--help")
            self.assertRegex(done.stdout, rf"(?s)^usage: {command.name} .*--version.*Exit status")
            self.assertLessEqual(max(map(len, done.stdout.splitlines())), 100)
            self.assertEqual((run(command, "-h").stdout, done.stderr), (done.stdout, ""))
            self.assertRegex(run(command, "--version").stdout, rf"^{command.name} \d+\.\d+\.\d+\n$")

    def test_bad_input_names_the_command_and_the_cause(self) -> None:
        for command in COMMANDS:
            for words, cause in {
                "--nonsense=1": "unrecognized option --nonsense",
                "file -zz": "unrecognized option -zz",
                "--version=1": "--version takes no value",
                "-- --help": "--help: .*o such file",
            }.items():
                done = run(command, *words.split(), status=2)
                self.assertRegex(done.stderr, f"^{command.name}: .*{cause}.*\n$")
                self.assertEqual(done.stdout, "")

    def test_lost_output_is_an_error(self) -> None:
        for command in COMMANDS:
            done = run("sh", "-c", '"$0" --help >/dev/full', command, status=2)
            self.assertEqual(done.stderr, f"{command.name}: cannot write the output.\n")
