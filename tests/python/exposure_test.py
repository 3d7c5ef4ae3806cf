import pickle

import gridstride as gs
import pandas as pd
from support import EXAMPLES, Quiet, command

FOLDER = EXAMPLES / "exposure"
SHARE = {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2}
CALL = {"type": "european", "side": "call", "expiry": 1, "strike": 100}


class Exposure(Quiet):
    def test_frames_give_the_commands_bits(self):
        expected = command("exposure", FOLDER / "job.toml", "--paths", 512, "--new-trade", "Unwind")
        quotes = pd.read_csv(FOLDER / "cds.csv", skiprows=1, index_col="name")
        result = gs.exposure(
            FOLDER / "job.toml",
            book=pd.read_csv(FOLDER / "book.csv"),
            exposure={"cds": quotes},
            layout={"cds": {"unit": "bp"}},
            new_trades="Unwind",
            paths=512,
        )
        for key in "cva", "netting_sets", "greeks":
            self.assertEqual(result.to_dict()[key], expected[key])
        birch = result.netting_sets[1]
        self.assertEqual(list(result.to_pandas().loc["Birch Power"].pfe), [point.pfe for point in birch.profile])
        self.assertEqual(result.to_pandas("netting_sets").cva["Birch Power"], birch.cva.value)
        self.assertAlmostEqual(
            result.to_pandas("trades", index="id").loc["Birch Power"].cva.sum() / birch.cva.value, 1, places=3
        )
        self.assertEqual(list(result.to_pandas("new_trades", index="id").index), [("Birch Power", "Unwind")])
        self.assertEqual(result.to_pandas("credit_quotes").value["Birch Power", "1Y"], birch.credit_quotes[0].value)
        self.assertIn("curve_quotes", result.to_pandas("greeks").index)
        self.assertIn("Birch Power", pickle.loads(pickle.dumps(result)).to_html())
        self.assert_refused("the tables are", result.to_pandas, "ladder")

    def test_sets_and_their_quotes_may_be_given_in_any_form(self):
        def cva(sets):
            return gs.exposure(model=SHARE, book=[CALL], netting_sets=sets, dates=["6M"], paths=256, greeks="none").cva

        spreads = {"1Y": 0.01, "5Y": 0.02}
        expected = cva([{"id": "bank", "cds": spreads}])
        listed = pd.DataFrame({"tenor": list(spreads), "spread": list(spreads.values())})
        for quotes in pd.Series(spreads), listed, listed.set_index("tenor"), pd.DataFrame([spreads], index=["bank"]):
            self.assertEqual(cva({"bank": {"cds": quotes}}), expected)
        by_id = pd.DataFrame({"hazard_rate": [0.02]}, index=["bank"])
        self.assertEqual(cva(by_id), cva({"id": "bank", "hazard_rate": "2%"}))
        self.assert_refused("no credit", cva, {"bank": {}})
