import re
import subprocess

from harness import BUILD, ROOT, CommandTest

COMMANDS = ["opt", "eval", "bench", "explain", "check", "rewrite"]


class Usage(CommandTest):
    def options(self, *command):
        return set(re.findall(r"^  (?:-., )?(--[a-z-]+)", self.fewop(*command, "-h").stdout, re.M))

    def shell(self, *words):
        done = subprocess.run(words, capture_output=True, text=True, cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_version(self):
        self.assertRegex(self.fewop("--version").stdout, r"\Afewop \d+\.\d+\.\d+\n\Z")

    def test_help_has_examples_and_fits_a_terminal(self):
        text = self.fewop("--help").stdout
        for command in COMMANDS:
            self.assertIn(f"  fewop {command} ", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_help_of_a_command_has_only_its_options(self):
        self.assertIn("--to", self.options("opt"))
        self.assertNotIn("--to", self.options("eval"))
        self.assertEqual(self.fewop("help", "eval").stdout, self.fewop("eval", "--help").stdout)

    def test_bad_usage_is_status_2_with_its_cause(self):
        for words, cause in [
            ([], "name a command"),
            (["optimise"], "unknown command 'optimise'"),
            (["opt"], "needs a file"),
            (["opt", "a", "b"], "unexpected 'b'"),
            (["opt", "-e", "x", "-e", "y"], "too many -e"),
            (["opt", "-e"], "needs a value"),
            (["opt", "-e", "x", "--fast"], "unknown option '--fast'"),
            (["opt", "-e", "x", "-z"], "unknown option '-z'"),
            (["opt", "-e", "x", "--stats=1"], "takes no value"),
            (["opt", "-e", "x", "--math", "loose"], "safe, strict, fast"),
            (["opt", "-e", "x", "--effort", "4"], "0, 1, 2, 3"),
            (["opt", "-e", "x", "--threads", "-1"], "whole number"),
            (["opt", "-e", "x", "--csv", "t.csv"], "does not take --csv"),
            (["opt", "-e", "x", "--link", "j0"], "LIB:SYMBOL:SIGNATURE"),
            (["eval", "-", "--csv", "-"], "only once"),
            (["check", "-e", "x", "--range", "x=1:0"], "low one first"),
            (["check", "-e", "x", "--range", "0:1", "--csv", "t.csv"], "--csv goes with"),
            (["rewrite", "-", "--in-place"], "needs a file"),
            (["rewrite", "a.c", "--in-place", "--diff"], "neither"),
        ]:
            with self.subTest(words=words):
                self.assertIn(cause, self.refused(*words, status=2))

    def test_the_library_takes_every_choice(self):
        listing = self.fewop("opt", "--help").stdout
        blocks = re.findall(r"^  (--[a-z]+) .*\n((?: {27}.*\n)+)", listing, re.M)
        self.assertEqual(len(blocks), 7)
        for option, choices in blocks:
            for choice in choices.split():
                with self.subTest(option=option, choice=choice):
                    text = "      f = x*y + 2" if "fortran" in choice else "x*y + 2"
                    self.assertTrue(self.fewop("opt", "-e", text, option, choice).stdout)

    def test_the_manuals_have_every_option(self):
        page = self.shell("groff", "-man", "-Tascii", "-ww", "-P-cbou", BUILD / "cli" / "fewop.1")
        document = (ROOT / "docs" / "cli.md").read_text()
        for option in self.options():
            self.assertIn(option, page)
            self.assertIn(option, document)

    def test_bash_completion(self):
        def complete(*words):
            script = 'source "$0"; COMP_WORDS=(fewop "$@"); COMP_CWORD=$#; _fewop; '
            script += 'echo "${COMPREPLY[@]}"'
            return self.shell("bash", "-c", script, BUILD / "cli" / "fewop.bash", *words).split()

        self.assertEqual(complete(""), COMMANDS)
        self.assertEqual(complete("opt", "--math", "s"), ["safe", "strict"])
        self.assertEqual(complete("opt", "--goal", "=", "l"), ["latency"])
        self.assertEqual(complete("opt", "-o", ""), [])
        self.assertEqual(set(complete("check", "--")), self.options("check"))

    def test_fish_completion(self):
        def complete(line):
            script = f"set -e fish_complete_path; source $argv; complete -C '{line}'"
            text = self.shell("fish", "--no-config", "-c", script, BUILD / "cli" / "fewop.fish")
            return {line.partition("\t")[0] for line in text.splitlines()}

        self.assertEqual(complete("fewop "), set(COMMANDS))
        self.assertEqual(complete("fewop opt --math s"), {"safe", "strict"})
        self.assertEqual(complete("fewop check --"), self.options("check"))

    def test_zsh_completion_offers_a_commands_options(self):
        script = '_arguments() { print -rl -- "$@" }; words=(fewop check -); CURRENT=3; source $0'
        text = self.shell("zsh", "-f", "-c", script, BUILD / "cli" / "_fewop")
        self.assertEqual(set(re.findall(r"^\*(--[a-z-]+)", text, re.M)), self.options("check"))
        self.assertIn(":math:(safe strict fast)", text)
