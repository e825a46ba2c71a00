import os
import resource
import signal
import subprocess
import threading
import unittest

from harness import FEWOP, CommandTest

EVAL = ["eval", "-e", "2*x", "x=3"]
RESULT = "result = 6\n"


class Output(CommandTest):
    def test_a_new_file_follows_the_umask(self):
        self.assertEqual(self.fewop(*EVAL, "-o", "out", umask=0o027).stdout, "")
        self.assertEqual((self.folder / "out").read_text(), RESULT)
        self.assertEqual((self.folder / "out").stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.files(), ["out"])

    def test_a_replaced_file_keeps_its_permissions(self):
        path = self.write("out", "old")
        path.chmod(0o604)
        with open(path) as reader:
            self.fewop(*EVAL, "-o", "out")
            self.assertEqual(reader.read(), "old")
        self.assertEqual((path.read_text(), path.stat().st_mode & 0o777), (RESULT, 0o604))

    @unittest.skipIf(os.geteuid() == 0, "root may write anything")
    def test_a_read_only_file_is_refused(self):
        self.write("out", "old").chmod(0o444)
        self.assertIn("Permission denied", self.refused(*EVAL, "-o", "out"))

    def test_a_failure_leaves_everything_as_it_was(self):
        path = self.write("out", "old")
        self.refused("opt", "-e", "x +", "-o", "out")
        self.refused("opt", "-e", "x +", "-o", "new")
        late_fault = "x\n" + "1\n" * 100_000 + "oops\n"
        self.refused("eval", "-e", "x", "--csv", "-", "-o", "out", given=late_fault)
        self.assertEqual((path.read_text(), self.files()), ("old", ["out"]))

    def test_links_are_followed_even_to_a_missing_file(self):
        (self.folder / "inner").mkdir()
        (self.folder / "link").symlink_to("inner/link")
        (self.folder / "inner/link").symlink_to("target")
        for _ in range(2):
            self.fewop(*EVAL, "-o", "link")
            self.assertTrue((self.folder / "link").is_symlink())
            self.assertEqual((self.folder / "inner/target").read_text(), RESULT)

    def test_unwritable_places(self):
        (self.folder / "loop").symlink_to("loop")
        for path in "loop", ".", "absent/out", "":
            self.assertIn(f"cannot write '{path}'", self.refused(*EVAL, "-o", path))

    def test_dev_stdout_appends_where_the_shell_does(self):
        path = self.write("log", "first\n")
        with open(path, "a") as log:
            self.fewop(*EVAL, "-o", "/dev/stdout", stdout=log)
        self.assertEqual(path.read_text(), "first\n" + RESULT)

    def test_a_named_pipe_is_written_into(self):
        path = self.folder / "pipe"
        os.mkfifo(path)
        received = []
        reader = threading.Thread(target=lambda: received.append(path.read_text()), daemon=True)
        reader.start()
        self.fewop(*EVAL, "-o", "pipe")
        reader.join()
        self.assertEqual(received, [RESULT])

    def test_a_full_disk_or_a_closed_pipe_is_an_error(self):
        table = self.write("table.csv", "x\n" + "1\n" * 100_000)
        reading, writing = os.pipe()
        os.close(reading)
        with open("/dev/full", "w") as full, open(writing, "w") as closed:
            for words in EVAL, ["opt", "-e", "x"], ["-h"], ["eval", "-e", "x", "--csv", table]:
                self.assertIn("No space left", self.refused(*words, stdout=full))
                self.assertIn("Broken pipe", self.refused(*words, stdout=closed))

    def test_a_file_that_cannot_grow_is_not_left_short(self):
        path = self.write("out", "old")

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))

        self.assertIn("too large", self.refused(*EVAL, "-o", "out", preexec_fn=limit))
        self.assertEqual((path.read_text(), self.files()), ("old", ["out"]))

    def test_termination_leaves_no_unfinished_file(self):
        words = [FEWOP, "eval", "-e", "x", "--csv", "-", "-o", "out", "--threads", "1"]
        with subprocess.Popen(words, stdin=subprocess.PIPE, cwd=self.folder) as process:
            process.stdin.write(b"x\n" + b"1\n" * 200_000)  # returns once most has been read
            process.stdin.flush()
            self.assertEqual(len(self.files()), 1)
            process.terminate()
        self.assertEqual((process.returncode, self.files()), (-signal.SIGTERM, []))
