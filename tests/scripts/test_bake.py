"""What blockfit-bake keeps, passes over and refuses."""

import itertools
import os
import random
import re
import xml.etree.ElementTree as ET

from baking import A100, CODE, DATA, EARLIER, H100, H200, OTHER_CODE, Baking, built, mark, old_result, result
from support import program, run

# One candidate is within 4% on all three, and two are within 1%.
THREE = [
    result(1000, "64:1@1000,128:1@1010,256:1@1040"),
    result(10**6, "128:1@1000,256:1@1030"),
    result(10**9, "512:1@1000,256:1@1025"),
]


def random_times(draw: random.Random, candidates: int, listed: int) -> dict[str, int]:
    times = sorted([1000] + [draw.randint(1000, 1040) for _ in range(listed - 1)])
    return {
        f"{block}:1": ns
        for block, ns in zip(draw.sample(range(1, candidates + 1), listed), times, strict=True)
    }


def lines_for(problems: list[dict[str, int]]) -> list[str]:
    return [
        result(size + 1, ",".join(f"{label}@{ns}" for label, ns in times.items()), fits=f"{size:016x}")
        for size, times in enumerate(problems)
    ]


class Pruning(Baking):
    def test_it_keeps_the_fewest_within_the_tolerance(self) -> None:
        baked = self.bake(THREE)
        self.assertEqual([baked.pick(size) for size in (1000, 10**6, 10**9)], ["128:1", "128:1", "512:1"])
        self.assertIn(
            "gemm: kept 2 candidates for 3 problems; worst loss 1.0%\n  128:1 (2 problems)", baked.summary
        )
        self.assertEqual(self.bake(THREE, "--within", "0").kept(), {"64:1", "128:1", "512:1"})
        self.assertEqual(self.bake(THREE, "--within", "4%").kept(), {"256:1"})
        self.assertEqual(len(self.bake(THREE, "--within=3.9%").kept()), 2)

    def test_small_inputs_agree_with_trying_every_subset(self) -> None:
        draw = random.Random(1)
        for _ in range(40):
            problems = [random_times(draw, 9, 6) for _ in range(12)]
            worst = {
                subset: max(min(times.get(f"{block}:1", 9999) for block in subset) for times in problems)
                for count in range(1, 10)
                for subset in itertools.combinations(range(1, 10), count)
            }
            count, ns = min((len(subset), ns) for subset, ns in worst.items() if ns <= 1010)
            summary = self.bake(lines_for(problems), "--within=1%").summary
            self.assertRegex(summary, f"kept {count} .* worst loss {ns / 10 - 100:.1f}%")
            ns = min(ns for subset, ns in worst.items() if len(subset) == 2)
            summary = self.bake(lines_for(problems), "--within=0%", "--max-candidates=2").summary
            self.assertIn(f"worst loss {ns / 10 - 100:.1f}%" if ns < 9999 else "unknown", summary)

    def test_a_large_input_ends_and_says_that_it_is_not_proven(self) -> None:
        draw = random.Random(2)
        problems = [random_times(draw, 400, 24) for _ in range(1000)]
        baked = self.bake(lines_for(problems))
        self.assertIn("fewer candidates may do", baked.summary)
        regions = [region.split() for region in baked.regions()]
        for size, times in enumerate(problems, 1):
            pick = next(row[0] for row in regions if row[4] == "any" or size <= int(row[4]))
            self.assertLessEqual(times[pick], 1020)

    def test_many_lambdas_bake_in_a_time_that_is_proportional_to_their_number(self) -> None:
        def seconds(count: int) -> float:
            times = ",".join(f"{32 * n}:1@{1000 * n}" for n in range(1, 33))
            lines = []
            for n in range(count):
                names = {
                    "kernel": f"each[f#{n}]",
                    "table": f"each<_, f::{{lambda()#{n}}}>",
                    "code": f"{n:016}",
                }
                lines += [result(9, times, **names), mark("passed", "32:1", **names)]
            before = os.times().children_user
            baked = self.bake([f'{line} cases=""' for line in lines])
            self.assertIn(f"kept 1 candidate for {count} problems", baked.summary)
            self.assertNotIn("never checked", baked.summary)
            return os.times().children_user - before

        self.assertLess(seconds(4000), 16 * seconds(500) + 0.2)

    def test_a_limit_loses_as_little_as_it_can_and_admits_what_is_unknown(self) -> None:
        self.assertIn("worst loss 4.0%\n  256:1 (3", self.bake(THREE, "--max-candidates=1").summary)
        baked = self.bake([*THREE, result(5, "32:1@10")], "--max-candidates=1")
        self.assertIn("worst loss unknown on 1 problem; 4.0% on the rest", baked.summary)
        self.assertEqual(baked.picks(), ["256:1"])

    def test_needed_and_added_candidates_stay_beyond_the_limit_and_serve_problems(self) -> None:
        baked = self.bake([*THREE, mark("needed", "1024:8")], "--max-candidates=1", "--keep=32:-1")
        self.assertEqual(baked.kept(), {"256:1", "1024:8", "32:-1"})
        self.assertIn("over --max-candidates, which does not count the 2 candidates", baked.summary)
        self.assertEqual(self.bake(THREE, "--within=3%", "--keep=64:1").kept(), {"64:1", "256:1"})

    def test_needed_marks_of_an_older_build_lapse_unless_it_has_no_date(self) -> None:
        lines = [result(9, "64:1@10"), mark("needed", "32:1", code=OTHER_CODE)]
        self.assertEqual(self.bake(lines).kept(), {"64:1", "32:1"})
        self.assertEqual(
            self.bake([*lines, result(9, "96:1@10", code=OTHER_CODE, date=EARLIER)]).kept(), {"64:1"}
        )

    def test_an_edited_best_is_honoured(self) -> None:
        for best, loss in (("128:1", "10.0%"), ("32:4", "unknown")):
            baked = self.bake([result(9, "64:1@100,128:1@110", best=best), result(900, "64:1@5")])
            self.assertEqual(baked.picks(), [best, "64:1"])
            self.assertIn(f"worst loss {loss}", baked.summary)

    def test_problems_of_one_size_fall_through_to_the_first_that_fits(self) -> None:
        lean = result(9, "32:1@100", dynamic="2^15", rules="shared", timed="1/1")
        baked = self.bake([lean, result(9, "64:1@100,32:1@150", rules="shared", timed="2/2")])
        self.assertEqual((baked.picks(), "worst loss 0.0%" in baked.summary), (["64:1", "32:1"], True))

    def test_problems_that_differ_in_dynamic_shared_bytes_keep_their_choices(self) -> None:
        def bounds(*classes: str) -> list[tuple[str, str]]:
            times = ("256:16@5000,256:4@90000,256:1@90000", "256:4@9000,256:16@90000,256:1@90000")
            lines = [built(ITEMS)] + [
                result(2**24, ns, dynamic=each, rules="shared", timed="3/3")
                for ns, each in zip(times, classes, strict=True)
            ]
            baked = self.bake(lines, "--max-candidates=2")
            self.assertRegex(baked.summary, r"(?s)worst loss 0.0%.*256:1 \(to tell dynamic shared bytes")
            self.assertNotIn("worst loss 0.0%", self.bake(lines, "--plain", "--unchecked").summary)
            return re.findall(r", 100, (\d+)\},  // (256:16)", baked.header)

        self.assertEqual(set(bounds("0", "2^15")), {("16383", "256:16")})
        self.assertEqual(set(bounds("2^14", "2^15")), {("24575", "256:16")})

    def test_each_kind_of_work_has_its_own_regions_and_sizes(self) -> None:
        lines = [
            result("300x2,1000", "64:1@9,32:1@20", "rows"),
            result("9600,1000", "32:1@9,64:1@20", "rows"),
            result("0,77", "64:1@9,32:1@20", "rows", rules="batch_invariant"),
            result("0,300", "32:1@9,64:1@20", "rows", rules="batch_invariant"),
            result("70x3", "64:1@9", "grid_stride"),
            result(5, "32:1@9", gpu=A100),
        ]
        self.assertEqual(
            [re.sub(r"\b\d{2,} ", "N ", region) for region in self.bake(lines).regions()][:4],
            [
                "32:1 0 0 elements any any any",
                "64:1 0 1 grid_stride any any any",
                "64:1 0 1 invariant_rows any N any",
                "32:1 0 1 invariant_rows any any any",
            ],
        )
        rows = self.bake(lines[:2])
        self.assertEqual([rows.pick(count, 1000) for count in (600, 9600)], ["64:1", "32:1"])


# Blocks of 256 threads, each of which takes 1, 4 or 16 items.
ITEMS = {f"256:{items}": f"256/{256 * items}" for items in (1, 4, 16)}


class Untuned(Baking):
    def test_a_small_size_gets_a_small_tile_although_only_a_large_one_was_tuned(self) -> None:
        lines = [built(ITEMS), result(2**24, "256:16@1000,256:4@1030,256:1@1700", timed="3/3")]
        baked = self.bake(lines)
        self.assertEqual([baked.pick(size) for size in (2**24, 2**40)], ["256:16"] * 2)
        self.assertIn(baked.pick(2**12), ("256:4", "256:1"))
        self.assertRegex(baked.summary, r"\(for sizes that were not tuned\)")
        self.assertEqual(self.bake(lines, "--max-candidates=1").kept(), {"256:16"})
        self.assertRegex(self.bake(lines[1:]).summary, "warning: .* because no built= line")
        for given, cause in (
            ({"sm_threads": "0"}, "no valid table or GPU"),
            ({"values": "256:" + ",".join(map(str, range(4097)))}, "no valid table or GPU"),
        ):
            self.assertIn(cause, self.bake([built(ITEMS, **given), lines[1]]).summary)
        wide = ",".join(map(str, range(1, 1025)))
        self.assertEqual(self.bake([built(ITEMS, values=f"{wide}:{wide}"), lines[1]]).kept(), baked.kept())

    def test_one_that_wins_nowhere_serves_between_two_that_do(self) -> None:
        baked = self.bake(
            [
                built(ITEMS),
                result(2**14, "256:1@2000,256:4@2100,256:16@4000", timed="3/3"),
                result(2**26, "256:16@100000,256:4@105000,256:1@200000", timed="3/3"),
            ]
        )
        self.assertEqual([baked.pick(2**power) for power in (14, 20, 26)], ["256:1", "256:4", "256:16"])

    def test_fallbacks_stay_for_odd_sizes_a_taller_grid_and_less_shared_memory(self) -> None:
        def kept(candidates: dict[str, str], size: str, rules: str = "none") -> dict[str, str]:
            times = ",".join(f"{label}@{9000 if place else 1000}" for place, label in enumerate(candidates))
            lines = [built(candidates), result(size, times, rules=rules, timed="3/3")]
            summary = self.bake(lines, "--max-candidates=1").summary
            return dict(re.findall(r"^  (\S+) \((for .*)\)", summary, re.MULTILINE))

        widths = {"256:4": "256/1024", "256:2": "256/512", "256:1": "256/256"}
        self.assertEqual(kept(widths, "16777216"), {})
        self.assertEqual(kept(widths, "16777216", "where"), {"256:1": "for odd sizes under a where"})
        lines = {"256:1": "256/256", "256:4": "64x4/64x4", "256:8": "32x8/32x8"}
        self.assertEqual(kept(lines, "1024x32768"), {"256:8": "for a taller grid"})
        stages = {"256:4": "256/256/200000", "256:2": "256/256/100000", "256:1": "256/256/40000"}
        self.assertEqual(kept(stages, "16777216"), {"256:1": "for a GPU with fewer resources"})
        self.assertEqual(kept(lines, "1024x1"), {"256:8": "for a taller grid"})

    def test_a_where_keeps_both_sides_of_a_switch_each_least_divisor_and_a_tall_odd_tile(self) -> None:
        def added(*candidates: str, size: str = "12582912") -> set[str]:
            """The first wins."""
            builds = dict(each.split("@") for each in candidates)
            times = ",".join(f"{label}@{9000 if place else 1000}" for place, label in enumerate(builds))
            tuned = result(size, times, rules="where", timed=f"{len(builds)}/{len(builds)}")
            baked = self.bake([built(builds), tuned], "--max-candidates=1")
            self.assertIn("the fallbacks for its where are a guess", baked.summary)
            return baked.kept() - {next(iter(builds))}

        self.assertEqual(added("128:0@128/128", "128:1@128/128"), {"128:1"})
        self.assertEqual(added("128:1@128/128", "128:4@128/512"), {"128:4"})
        widths = [f"128:{width}@128/{128 * width}" for width in (4, 2, 3, 6)]
        self.assertEqual(added(*widths), {"128:2", "128:3"})
        self.assertEqual(added(*(f"{n}:1@{n}/{n}" for n in (256, 64, 96, 192))), {"64:1", "96:1"})
        tiles = [f"{32 * y}:{x}@32x{y}/{32 * x}x{y}" for y in (16, 8, 2) for x in (4, 2, 1)]
        self.assertEqual(added(*tiles, size="4096x4096"), {"64:1", "512:1"})

    def test_one_fallback_meets_as_many_needs_as_it_can(self) -> None:
        tiles = {"256:1": "256/256", "256:2": "32x8/32x8", "256:3": "32x8/32x8x4", "256:4": "32x8/32x1x4"}
        tuned = result("999x999x999", "256:1@1000,256:2@1100,256:4@1100,256:3@9000", timed="4/4")
        self.assertEqual(self.bake([built(tiles), tuned], "--max-candidates=1").kept(), {"256:1", "256:3"})

    def test_a_candidate_that_the_newest_build_lacks_is_not_kept(self) -> None:
        older = result(9, "96:1@5,256:4@9", gpu=A100, code=OTHER_CODE, date=EARLIER)
        lines = [built(ITEMS), result(9, "256:1@9,256:4@20,256:16@30"), older]
        self.assertEqual(self.bake(lines, "--max-candidates=2").kept(), {"256:1", "256:4"})
        self.assert_refused("--keep 96:1 is no candidate of gemm", lines, "--keep=96:1")

    def test_before_the_first_tuning_a_header_keeps_whole_tables(self) -> None:
        missing = self.folder / "missing"
        baked = self.bake(missing, "--allow-untuned", "--kernel=ns::gemm", "--allow-untuned=sum")
        self.assertEqual((baked.objects(), baked.header.count("not_tuned")), (["gemm", "sum"], 2))
        baked = self.bake(THREE, "--allow-untuned=gemm", "--allow-untuned=sum")
        self.assertEqual((baked.objects(), baked.header.count("not_tuned")), (["gemm", "sum"], 1))
        self.assertEqual(self.bake(missing, "--allow-untuned", "--name=own", "--gpu=H20").objects(), ["own"])
        partly = ("--allow-untuned", "--kernel=gemm", "--kernel=scan")
        self.assertEqual(self.bake(THREE, *partly, "--keep=scan=64").objects(), ["gemm", "scan"])
        self.assert_refused('--keep "scam" has no results', THREE, *partly, "--keep=scam=64")
        self.assert_refused("Name them with --kernel", missing, "--allow-untuned")
        self.assert_refused("not for --plain", missing, "--allow-untuned=gemm", "--plain")

    def test_the_plot_shows_each_candidate_and_tuned_size_and_keeps_text_as_text(self) -> None:
        name = 'k[<b> & "c"]'
        lines = [*THREE, result("64,900", "32:1@9", "rows", kernel=name, table="k<_>") + ' cases=""']
        self.bake(lines, f"--plot={self.folder}/plot.svg")
        drawn = ET.parse(self.folder / "plot.svg")
        texts = [each.text for each in drawn.findall(".//{*}text")]
        self.assertLessEqual({"128:1 (2 problems)", "k[<b> & %22c%22]", "row length"}, set(texts))
        self.assertEqual(len(drawn.findall(".//{*}circle")), 4 + 2)


class Checks(Baking):
    def test_a_failed_candidate_is_never_kept(self) -> None:
        lines = [
            result(9, "64:1@50,32:1@60"),
            mark("failed", "64:1"),
            mark("needed", "64:1"),
            mark("passed", "64:1"),
        ]
        baked = self.bake(lines, "--keep=64:1")
        self.assertEqual(baked.kept(), {"32:1"})
        self.assertRegex(baked.summary, "(?s)worst loss 0.0%.*failed a check, so not kept: 64:1")
        self.assert_refused("nothing of gemm is left: 32:1, 64:1 failed", [*lines, mark("failed", "32:1")])

    def test_a_failure_in_another_build_holds_until_a_pass_in_this_one(self) -> None:
        lines = [result(9, "64:1@50,32:1@60"), mark("failed", "64:1", code=OTHER_CODE)]
        self.assertEqual(self.bake(lines).kept(), {"32:1"})
        self.assertEqual(self.bake([*lines, mark("passed", "64:1", code="c" * 16)]).kept(), {"32:1"})
        self.assertEqual(self.bake([*lines, mark("passed", "64:1")]).kept(), {"64:1"})

    def test_a_later_pass_of_the_same_work_clears_a_failure_of_other_instructions(self) -> None:
        def verdict(kind: str, binary: str, day: int, work: str = "2^3") -> str:
            date = f"2026-01-0{day}T00:00:00.000Z"
            return f"{mark(kind, '64:1')} work=elements({work}) binary={binary * 16} date={date}"

        lines = [result(9, "64:1@50,32:1@60"), verdict("failed", "1", 2)]
        self.assertEqual(self.bake([*lines, verdict("passed", "2", 3)]).kept(), {"64:1"})
        for other in (verdict("passed", "1", 3), verdict("passed", "2", 1), verdict("passed", "2", 3, "2^9")):
            self.assertEqual(self.bake([*lines, other]).kept(), {"32:1"})

    def test_a_failure_follows_its_axes_by_name(self) -> None:
        line = result(9, "64:1:2@50,64:2:1@60", axes="block:depth:tile")
        for label, axes in (("64:2", "block:tile"), ("64:2:1", "block:tile:depth")):
            self.assertEqual(
                self.bake([line, mark("failed", label, axes=axes, code=OTHER_CODE)]).kept(), {"64:2:1"}
            )

    def test_a_failure_counts_for_the_tables_that_share_the_object_and_no_others(self) -> None:
        lines = [
            result(9, "64:1@50,32:1@60"),
            mark("failed", "64:1", table="gemm<_, _>(int*)", code=OTHER_CODE),
        ]
        self.assertEqual(self.bake(lines).kept(), {"32:1"})
        self.assertEqual(self.bake(lines, "--table=float").kept(), {"64:1"})
        self.assertEqual(self.bake([lines[0], mark("failed", "64:1", kernel="other")]).kept(), {"64:1"})

    def test_an_untuned_kernel_that_failed_is_flagged_under_any_of_its_names(self) -> None:
        lines = [mark("failed", "64:1", kernel="ns::gemm")]
        for name in ("--kernel=gemm", "--kernel=ns::gemm", "--allow-untuned=gemm", "--name=ns_gemm"):
            summary = self.bake(lines, "--allow-untuned", name).summary
            self.assertIn("warning: ns::gemm is not baked, so it still has 64:1", summary)
        self.assertNotIn("warning", self.bake(lines, "--allow-untuned", "--kernel=sum").summary)

    def test_it_lists_what_was_never_checked(self) -> None:
        self.assertIn("never checked: 512:1\n", self.bake([*THREE, mark("passed", "128:1")]).summary)
        self.assertNotIn("never checked", self.bake([*THREE, mark("passed", "128:1,512:1")]).summary)


class Selecting(Baking):
    def test_the_newest_build_counts_for_each_gpu(self) -> None:
        lines = [
            result(9, "64:1@9"),
            result(900, "32:1@9", code=OTHER_CODE, date=EARLIER),
            result(9, "96:1@9", code="c" * 16, date=EARLIER, gpu=A100),
        ]
        baked = self.bake(lines)
        self.assertEqual(baked.picks(), ["96:1", "64:1"])
        self.assertIn(
            f"passed over 1 result of gemm on {H100} from an older build (--code bbbb", baked.summary
        )
        self.assertEqual(self.bake(lines, "--code=bbbb").picks(), ["32:1"])

    def test_a_build_with_older_axes_is_passed_over_on_any_gpu(self) -> None:
        older = result(9, "96:1@9", code=OTHER_CODE, date=EARLIER, gpu=A100, axes="block:depth")
        self.assertEqual(self.bake([result(9, "64:1@9"), older]).picks(), ["64:1"])

    def test_results_under_a_tool_are_never_used(self) -> None:
        traced = result(900, "32:1@9", gpu=f"{H100}, under a tool")
        baked = self.bake([result(9, "64:1@9"), traced])
        self.assertEqual(baked.kept(), {"64:1"})
        self.assertIn("passed over 1 result of gemm timed under a tool", baked.summary)
        self.assert_refused("under a tool", [traced], "--gpu=tool")

    def test_a_baked_build_adds_its_sizes_and_replaces_nothing(self) -> None:
        wide = result(9, "64:1@9,32:1@20", date=EARLIER)
        narrow = [
            result(size, "32:1@9", code=OTHER_CODE, table="gemm<_, 1>(float*)") + " baked=yes"
            for size in (9, 900)
        ]
        baked = self.bake([wide, *narrow])
        self.assertEqual((baked.pick(9), baked.pick(900)), ("64:1", "32:1"))
        self.assertEqual(self.bake(narrow).picks(), ["32:1"])

    def test_a_baked_build_that_is_older_than_the_whole_one_is_passed_over(self) -> None:
        stale = [
            result(size, "32:1@3,64:1@9", code=OTHER_CODE, date=EARLIER, gpu=gpu) + " baked=yes"
            for size, gpu in ((9, H100), (900, H100), (9, A100))
        ]
        baked = self.bake([result(9, "64:1@9,96:1@20"), *stale])
        self.assertEqual(baked.picks(), ["32:1", "64:1"])
        self.assertIn(f"passed over 2 results of gemm on {H100} from an older build", baked.summary)

    def test_what_a_debug_build_needs_does_not_ship(self) -> None:
        debug = result(9, "32:1@9", code=OTHER_CODE) + " mode=debug"
        lines = [result(9, "64:1@9"), debug, mark("needed", "32:1", code=OTHER_CODE) + " rules=where"]
        self.assertEqual(self.bake(lines).kept(), {"64:1"})
        self.assertIn("gemm_pick(", self.bake(lines, "--plain").header)
        traced = [line.replace(OTHER_CODE, CODE).replace("debug", "tool") for line in lines]
        self.assertEqual(self.bake(traced).kept(), {"64:1", "32:1"})

    def test_a_build_that_was_described_again_outranks_an_experiment(self) -> None:
        lines = [
            result(9, "256:1@9,256:4@20", date=EARLIER),
            result(9, "96:1@5,256:1@9", code=OTHER_CODE),
        ]
        self.assertEqual(self.bake(lines).pick(9), "96:1")
        self.assertEqual(self.bake([*lines, built(ITEMS, date="2026-02-01T00:00:00.000Z")]).pick(9), "256:1")

    def test_a_table_is_found_by_its_name_and_a_long_type_is_shortened(self) -> None:
        lines = [result(9, "64:1@9", kernel="each[halo]") + ' named="halo" cases=""', result(9, "32:1@9")]
        self.assertEqual(self.bake(lines, "--kernel=halo").objects(), ["each"])
        lines = [
            result(9, "64:1@9", kernel=f"gemm[collective<{'part, ' * 150}end>, {flag}]", member=f"{place}/2")
            for place, flag in enumerate(("false", "true"))
        ]
        self.assertRegex(self.bake(lines).summary, r"gemm\[collective~\w{4}, true\]: kept 1")

    def test_unfinished_results_are_used_and_flagged(self) -> None:
        baked = self.bake([result(9, "64:1@9", state="unfinished")])
        self.assertEqual(baked.kept(), {"64:1"})
        self.assertIn("unfinished: the search of 1 problem", baked.summary)

    def test_across_files_a_settled_result_counts_and_then_the_newest(self) -> None:
        first = self.file_of([result(9, "64:1@9", date=EARLIER), result(900, "96:1@9")], "first")
        second = self.file_of(
            [result(9, "32:1@9", state="unfinished"), result(900, "32:1@9", date=EARLIER)], "second"
        )
        self.assertEqual(self.bake(first, second).picks(), ["64:1", "96:1"])
        self.assertEqual(self.bake(first, second), self.bake(second, first))

    def test_the_order_of_lines_does_not_matter(self) -> None:
        draw = random.Random(3)
        lines = lines_for([random_times(draw, 30, 5) for _ in range(40)])
        baked = self.bake(lines)
        draw.shuffle(lines)
        self.assertEqual(self.bake(lines[:20], self.file_of(lines[20:], "rest")), baked)

    def test_a_key_must_be_chosen_and_unlike_gpus_share_a_header(self) -> None:
        keyed = [result(9, "64:1@9"), result(9, "32:1@9", tag='50% "hot"')]
        self.assert_refused('"", "50%25 %22hot%22". Choose one with --key', keyed)
        self.assertEqual(self.bake(keyed, "--key=").kept(), {"64:1"})
        self.assertEqual(self.bake(keyed, "--key", '50% "hot"').kept(), {"32:1"})
        self.assertEqual(self.bake(keyed, "--key=50%25 %22hot%22").kept(), {"32:1"})
        h20 = "NVIDIA H20, sm_90, 78 SMs"
        gpus = [
            result(9, f"{size}:1@9", gpu=gpu)
            for size, gpu in ((64, H100), (32, H200), (96, A100), (128, h20))
        ]
        self.assertEqual(self.bake(gpus).picks(), ["96:1", "64:1", "32:1", "128:1"])
        self.assertEqual(self.bake(gpus, "--gpu=h200", "--gpu=sm_80").picks(), ["96:1", "32:1"])
        for name in (h20, "NVIDIA H20"):
            self.assertEqual(self.bake(gpus, "--gpu", name).picks(), ["128:1"])

    def test_messages_stay_short_and_options_accept_what_they_print(self) -> None:
        lines = [
            result(
                9, f"{32 + place}:1@9", table=f"gemm<_, _>({'long_type, ' * 40}{place})", code=f"{place:016}"
            )
            for place in range(30)
        ]
        said = run(program("BAKE"), self.file_of(lines), "--table=none", status=2).stderr
        self.assertLess(max(map(len, (said + self.bake(lines).summary).splitlines())), 500)
        self.assertEqual(len(self.bake(lines, "--table", re.findall('"(gemm.*?)"', said)[0]).kept()), 1)

    def test_version_1_keeps_every_winner_and_needs_code_where_it_is_ambiguous(self) -> None:
        lines = [old_result(1000, "64:1"), old_result("256x2,1024", "32:1", "rows")]
        self.assertEqual(
            self.bake(lines, "--within=50%").regions(),
            ["64:1 0 0 elements any any any", "32:1 0 0 rows any any any"],
        )
        lines.append(old_result(9, "96:1", code=OTHER_CODE))
        self.assert_refused(f"--code {CODE} or --code {OTHER_CODE}", lines)
        self.assertEqual(self.bake(lines, "--code", OTHER_CODE).kept(), {"96:1"})
        self.assertEqual(self.bake([*lines, result(1000, "128:1@9")]).kept(), {"128:1", "32:1"})

    def test_the_samples_of_all_versions_bake(self) -> None:
        self.assertEqual(self.bake(DATA / "version-1.tuning", "--key=").kept(), {"96"})
        self.assertEqual(self.bake(DATA / "version-2.tuning").kept(), {"96:1", "96:2", "256:2"})
        # This one has a where, and so a fallback for odd sizes.
        self.assertEqual(self.bake(DATA / "version-3.tuning").kept(), {"96:1", "96:2", "256:2", "256:1"})

    def test_a_family_is_one_object_with_rows_for_each_member(self) -> None:
        lines = [
            result(9, "64:1@9", kernel="norm[float, true]", member="1/4", table="norm<_, float>"),
            result(9, "32:1@9", kernel="norm[int, true]", member="3/4", table="norm<_, int>"),
            result(9, "96:1@9", kernel="norm[char]", member="1/2", date=EARLIER, table="norm<_, char>"),
            mark("failed", "64:1", kernel="norm[int, false]"),
        ]
        baked = self.bake(lines, "--keep", "norm[int,true]=256:2")
        self.assertEqual(
            (baked.objects(), baked.kept(1), baked.kept(3)), (["norm"], {"64:1"}, {"32:1", "256:2"})
        )
        self.assertEqual(baked.picks(), ["64:1", "32:1", "96:1"])
        self.assertRegex(baked.header, r'\{1, "float, true"\},\s+\{3, "int, true"\},\s+\{4, "char"\},')
        self.assertIn("no results for 2 of 4 members, each of which keeps its whole table", baked.summary)
        self.assertIn("norm[int, false] is not baked, so it still has 64:1", baked.summary)
        self.assertEqual(self.bake(lines, "--kernel=norm[int,true]").picks(), ["32:1"])

    def test_tables_of_one_name_share_an_object_unless_their_axes_differ(self) -> None:
        lines = [
            result(9, "64:1@9"),
            result(9, "32:1@9", table="gemm<_, _>(int*)", code=OTHER_CODE, date=EARLIER),
        ]
        baked = self.bake(lines)
        self.assertEqual(baked.regions(), ["64:1 0 0 elements any any any", "32:1 1 0 elements any any any"])
        self.assertRegex(baked.header, r'"gemm<_, _>\(float\*\)"\},\s+.*"gemm<_, _>\(int\*\)"\},')
        self.assert_refused("cannot tell the tables of gemm apart", lines, "--plain")
        lines.append(result(9, "96@9", table="gemm<_>(char*)", axes="block", code="c" * 16))
        self.assert_refused("differing axes.*--table", lines)
        baked = self.bake(lines, "--table=char", "--name=bytes")
        self.assertEqual((baked.objects(), baked.picks()), (["bytes"], ["96"]))

    def test_namesakes_in_other_files(self) -> None:
        lines = [result(9, "64:1@9"), result(9, "32:1@9", source="b.cu", code=OTHER_CODE, date=EARLIER)]
        self.assertIn("or from a namesake (--source b.cu)", self.bake(lines).summary)
        self.assertEqual(
            self.bake([lines[0], result(900, "32:1@9", source="b.cu")]).picks(), ["64:1", "32:1"]
        )
        private = [line.replace("gemm<", "(anonymous namespace)::gemm<") for line in lines]
        self.assert_refused("one kernel in b.cu and another in a.cu", private)
        self.assertEqual(self.bake(private, "--source=src/b.cu").kept(), {"32:1"})

    def test_kernels_are_found_and_named_without_namespaces_unless_they_clash(self) -> None:
        lines = [result(9, "64:1@9", kernel=name) for name in ("a::gemm", "b::gemm", "c::sum", "2d", "int")]
        self.assertEqual(self.bake(lines).objects(), ["kernel_2d", "a_gemm", "b_gemm", "sum", "int_"])
        self.assertEqual(self.bake(lines, "--kernel=sum", "--kernel=b::gemm").objects(), ["gemm", "sum"])
        self.assert_refused('could be any of "a::gemm", "b::gemm"', lines, "--kernel=gemm")
        self.assert_refused("Write it as NAME=32:1", lines, "--keep=32:1")
        self.assert_refused("--name is for one kernel", lines, "--name=one")


class Usage(Baking):
    def test_with_an_output_file_the_summary_is_the_standard_output(self) -> None:
        baked = self.bake(THREE)
        done = run(program("BAKE"), "-o", "out.hpp", "app.tuning", cwd=self.folder)
        self.assertEqual((done.stdout, done.stderr), (baked.summary, ""))
        self.assertEqual(
            {path.name: path.read_text() for path in self.folder.glob("out*")}, {"out.hpp": baked.header}
        )

    def test_help_and_version(self) -> None:
        indents = re.findall(r"^( *)-", run(program("BAKE"), "--help").stdout, re.MULTILINE)
        self.assertEqual(set(indents), {"  "})
        self.assertRegex(run(program("BAKE"), "--version").stdout, r"^blockfit-bake \d+\.\d+\.\d+")
        self.assertIn("name a tuning file", run(program("BAKE"), status=2).stderr)

    def test_bad_options(self) -> None:
        for option, cause in {
            "--within=2": "a percentage or a fraction",
            "--within=0.02": "a percentage or a fraction",
            "--within=-1%": "Write a percentage",
            "--within=nan%": "Write a percentage",
            "--within=1,5%": "Write a percentage",
            "--max-candidates=0": "whole number from 1",
            f"--plot={self.folder}/app.tuning": "names the tuning file",
            "--keep=256x4": "is no candidate",
            "--keep=256": "does not match the axes",
            "--kernel=gem": 'These have: "gemm"',
            "--gpu=B200": "no result matches --gpu.*H100",
            "--name=a b": "cannot be a name",
            "--unchecked": "only for --plain",
            "--fast": "unrecognized",
            f"--output={self.folder}/app.tuning": "names the tuning file",
            f"--output={self.folder}/none/out.hpp": "whose folder does not exist",
        }.items():
            with self.subTest(option):
                self.assert_refused(cause, THREE, option)

    def test_no_tuning_file_is_overwritten(self) -> None:
        other = self.file_of(THREE, "results.txt")
        self.assert_refused("names the tuning file", THREE, "-o", other)
        self.assertEqual(self.bake(other).kept(), {"128:1", "512:1"})

    def test_only_an_earlier_output_is_replaced(self) -> None:
        file, source = self.file_of(THREE), self.folder / "kernel.cuh"
        source.write_text("__global__ void kernel();")
        for cause, *words in (
            ("is no baked header", "-o", "kernel.cuh"),
            ("is no SVG picture", "--plot", "kernel.cuh"),
            ("name one file", "-o", "both", "--plot", "./both"),
        ):
            self.assertIn(cause, run(program("BAKE"), file, *words, status=2, cwd=self.folder).stderr)
        self.assertEqual(source.read_text(), "__global__ void kernel();")

        header, plot = self.folder / "earlier.hpp", self.folder / "earlier.svg"
        header.write_text("\n")
        self.bake(file, "-o", header, "--plot", plot)
        first = header.read_text()
        header.write_text(f"// A licence.\n{first}", newline="\r\n")
        self.bake(file, "-o", header, "--plot", plot)
        self.assertEqual(header.read_text(), first)

    def test_bad_files(self) -> None:
        self.assert_refused("no such file", self.folder / "missing")
        self.assert_refused("it is a folder", self.folder)
        self.assert_refused("not a file of this kind", DATA / "version-1.device")
        self.assert_refused("no results to bake", [mark("passed", "64:1")])
        self.assert_refused(
            "2 damaged lines.*\n  line 3: .*\n  line 4: ", [THREE[0], THREE[1][:-1], "kernel="]
        )
        for line, cause in {
            result(9, "64:1@9", best="64"): "64 is no candidate: it needs one value for each of the 2 axes",
            result(9, "64:99999999999999999999@9"): "is no candidate",
            result(9, "64:1@9", member="1/1"): "member= is malformed",
            result(9, "64:1@9", gpu="H100"): "no architecture",
            old_result(9, "64", work="elements(2^64)"): "work= is malformed",
            mark("failed", "64::1"): "failed= is malformed",
        }.items():
            self.assert_refused(cause, [*THREE, line])

    def test_plain_refuses_rules_of_fit_that_it_has_or_may_have(self) -> None:
        for rule in ("where", "shared", "cluster", "cooperative"):
            lines = [result(9, "64:1@9", rules=f"{rule},prefer")]
            self.assert_refused(rf"rules of fit \({rule}\).*--unchecked", lines, "--plain")
            self.assertIn("gemm_pick(", self.bake(lines, "--plain", "--unchecked").header)
        plain = result(9, "64:1@9", rules="prefer")
        self.assertIn(
            "gemm_pick(", self.bake([plain, mark("needed", "32:1") + " rules=none"], "--plain").header
        )
        self.assert_refused(r"\(where\)", [plain, mark("needed", "32:1") + " rules=where"], "--plain")
        for lines in ([old_result(9, "64")], [plain, mark("needed", "32:1")]):
            self.assert_refused("do not say whether.*--unchecked", lines, "--plain")

    def test_plain_names_tell_signs_and_tables_apart(self) -> None:
        lines = [
            result(9, "64:1@9", kernel=f"fft[{case}]", member=f"{place}/2")
            for place, case in enumerate((-1, 1))
        ]
        lines += [result(9, "64:1@9", kernel=f"each[{name}]") + f' named="{name}" cases=""' for name in "ab"]
        self.assertEqual(
            re.findall(r"(\w+)_pick\(", self.bake(lines, "--plain").header),
            ["each_a", "each_b", "fft_minus_1", "fft_1"],
        )
