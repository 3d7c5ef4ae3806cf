"""Nothing is lost: no input, no other run's output and no warning."""

import os
import pty
import resource
import signal
import subprocess

from command import GRIDSTRIDE, CommandTest


class Desk(CommandTest):
    example = "desk"

    def test_calibrate_does_not_replace_the_book_that_it_does_not_read(self):
        for name in ("book.csv", "fixings.csv", "sofr.csv", "vols.csv", "job.toml"):
            before = self.read(name)
            self.assert_refuses(f"calibrate job.toml --paths 0 -o {name}", "an input")
            self.assertEqual(self.read(name), before)

    def test_each_kind_of_warning_is_shown_once_and_is_in_the_json_and_the_report(self):
        rows = [f"moved {k},swaption,payer,2026-07-04,2Y,atm" for k in range(300)]
        rows.append("gone\x1b[2J\x9b,swaption,payer,2025-01-06,2Y,atm")
        self.write("book.csv", "\n".join(["id,type,side,expiry,tenor,strike", *rows]))
        line = "price job.toml --paths 8 --greeks none --full --report risk.html -o risk.csv"
        moved, expired = self.json(line)["warnings"]
        self.assertRegex(moved, "^300 trades: .*'moved 299'")
        self.assertIn("gone\x1b", expired)
        for done in (self.run_command(line), self.run_command(line + " --json")):
            self.assertEqual(len(done.stderr.splitlines()), 2)
            for text in (done.stdout, done.stderr, self.read("risk.csv").decode(), self.read("risk.html").decode()):
                self.assertIn("gone", text)
                self.assertNotRegex(text, "[\x1b\x9b]")
        self.assertIn(b"300 trades", self.read("risk.html"))

    def test_every_command_has_warnings_in_its_json(self):
        self.write("gap.csv", "tenor,Dealer,Other\n1Y,,1\n2Y,4.1,1\n")
        curve = self.json("curve gap.csv --index SOFR --date 2025-02-10 --column dealer --unit % -o curve.png")
        self.assertEqual([pillar["quote"] for pillar in curve["pillars"]], [0.041])
        self.assertRegex(" ".join(curve["warnings"]), "curve.png.*'1Y'")
        self.save("x.npy", "<i8", [2**60 + 1, 0, 1])
        self.assertIn("2^53", self.json("derivative x.npy --spacing 1 --accuracy 2 -o d.npy")["warnings"][0])
        for line in ("sum x.npy", "devices", "calibrate job.toml --paths 0"):
            self.assertEqual(self.json(line)["warnings"], [], line)


class Stopping(CommandTest):
    def test_a_limit_on_file_size_is_status_1_and_leaves_no_draft(self):
        self.write("risk.csv", "old")
        before = sorted(self.folder.iterdir())
        done = subprocess.run(
            [GRIDSTRIDE, "price", "job.toml", "--paths", "8", "--device", "cpu", "-o", "risk.csv"],
            cwd=self.folder,
            capture_output=True,
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048)),
        )
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual([sorted(self.folder.iterdir()), self.read("risk.csv")], [before, b"old"])

    def test_training_shows_a_bar_and_ctrl_c_ends_it(self):
        self.write("book.csv", "type,side,expiry,tenor,strike\n" + "bermudan,payer,1Y,19Y,atm\n" * 1000)
        screen, terminal = pty.openpty()
        command = [GRIDSTRIDE, "price", "job.toml", "--device", "cpu", "-o", "risk.csv"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=terminal) as process:
            os.close(terminal)
            shown = os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            printed = process.communicate()[0]
        os.close(screen)
        self.assertIn(b"training", shown)
        self.assertEqual([process.returncode, printed], [130, b""])
        self.assertFalse((self.folder / "risk.csv").exists())
