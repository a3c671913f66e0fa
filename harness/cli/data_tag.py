"""`harness data tag`: model-labelled attributes for your own images."""

from typing import Any

from harness.cli.options import Commands, Pairs, add_command
from harness.cli.output import CHECK_FAILED, chatter_to_stderr
from harness.errors import counted, listing, printable


def add_to(actions: Commands) -> None:
    add = add_command(actions, "tag", run, "have a model give your images a scene, season and weather").add_argument
    add("images", metavar="IMAGES", help="a folder of images, or a label file")
    add("--model", required=True, metavar="SPEC", help="gemini:MODEL, vlm:ID or python:FILE:NAME")
    add("--out", metavar="CSV", help="the sheet to write, for --attributes (default attributes.csv)")
    add("--taxonomy", metavar="TOML", help="a file with a [taxonomy] table of your own attributes")
    add("--model-arg", dest="model_args", action=Pairs, metavar="KEY=VALUE", help="repeatable")
    add("--device", help="for a local model: auto (default), cpu, cuda:0 and so on")
    add("--encoder", metavar="ID", help="the sentence-transformers model that matches free text (default MiniLM)")
    add("--similarity", type=float, metavar="S", help="from which free text counts as a value (default 0.75)")
    add("--budget", type=int, metavar="CALLS", help="the most paid calls, over all runs with this --out")
    add("--dry-run", action="store_true", help="count the calls that remain, and make none")
    add("--overwrite", action="store_true", help="replace a sheet that was edited, or written by something else")
    add("--json", action="store_true", help="print one JSON document on stdout, and nothing else")


def run(json: bool = False, **options: Any) -> None:
    from harness.api.tagging import tag

    with chatter_to_stderr():
        tags = tag(**options)
    if json:
        print(tags.to_json())
    elif options.get("dry_run"):
        print(f"{counted(tags.images, 'image')}: {counted(tags.due, 'paid call' if tags.paid else 'call')} to make.")
    elif tags.rows:
        lines = [f"{tags.out}: {counted(len(tags.rows), 'image')}, model-labelled by {tags.model}."]
        for name, counts in tags.counts.items():
            lines.append(f"  {name}: {listing((f'{value} {count:,}' for value, count in counts.items()), 12)}")
        lines += [f"New values of {name}: {listing(values)}." for name, values in tags.new_values.items()]
        if doubtful := sum(bool(row.doubts) for row in tags.rows):
            lines.append(f"The tag_review column marks {counted(doubtful, 'image')} to check.")
        print(printable("\n".join(lines)))
    if tags.stopped:
        raise SystemExit(CHECK_FAILED)
