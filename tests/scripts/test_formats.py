"""Reports, read by real JSON and XML parsers."""

import json
from xml.etree import ElementTree

from support import InFolder, program, run


class Formats(InFolder):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        run(program("OFFLINE_TEST"), "--no-skip", "--test-case=reports are written*", cwd=cls.folder)

    def test_json(self) -> None:
        report = json.loads((self.folder / "report.json").read_bytes())
        self.assertEqual(report["version"], 1)
        self.assertEqual(report["kernel"], 'k<"q" & \\ \x01 \ufffd \u00e9>')
        ruled_out, chosen, _ = report["candidates"]
        self.assertEqual(ruled_out["reason"], "ruled out by where(): a\tb")
        self.assertEqual((chosen["verdict"], chosen["static_shared_bytes"]), ("chosen", 2088))
        self.assertEqual((chosen["grid"], chosen["occupancy"]), ([3907, 1, 1], 1.0))

    def test_svg(self) -> None:
        picture = ElementTree.parse(self.folder / "report.svg")
        labels = {text.text: text.get("x") for text in picture.iter("{http://www.w3.org/2000/svg}text")}
        self.assertEqual(labels["chosen"], labels["256"])
        self.assertEqual(labels["cannot run"], labels["32"])
        self.assertIn("threads", labels)
        self.assertIn('k<"q" & \\   \ufffd \u00e9> on NVIDIA H100 80GB HBM3', labels)
