"""Lists of class names: a `data.yaml`, or a name on each line as in `classes.txt` and Darknet's `obj.names`."""

import os
import re
from pathlib import Path
from typing import Any

from harness.data.files import read_text
from harness.errors import InputError

YAML = (".yaml", ".yml")
USUAL_YAMLS = ("data.yaml", "data.yml", "dataset.yaml")
NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_NAME_AND_NUMBER = re.compile(r"(.+?)\s*[,;\t]\s*(\d{1,9})")
MOST_YAML_ALIASES = 10
"""Aliases of aliases multiply, and a few lines can stand for billions of names."""


def is_class_list(name: str) -> bool:
    """Whether --classes means a file rather than the names themselves."""
    return name.lower().endswith((*YAML, ".txt", ".names", ".labels", ".csv"))


def read_class_list(path: Path) -> tuple[str, ...]:
    if path.suffix.lower() in YAML:
        return checked_names(path, read_yaml(path).get("names"))
    lines = [line.strip() for line in read_text(path).strip().split("\n")]
    numbered = [match for line in lines if (match := _NAME_AND_NUMBER.fullmatch(line))]  # as keras-retinanet lists them
    if len(numbered) == len(lines) == len({match[2] for match in numbered}):
        return checked_names(path, {match[2]: match[1] for match in numbered})
    return checked_names(path, lines)


def names_near(labels: Path) -> tuple[str, ...]:
    """The nearest list of names, as far up as from `labels/val` or `valid/labels` to the set's own folder."""
    folder = Path(os.path.abspath(labels if labels.is_dir() else labels.parent))  # noqa: PTH100 (keeps links)
    is_nested = "labels" in (folder.name.lower(), folder.parent.name.lower())
    for place in [folder, *folder.parents][: 2 + is_nested]:
        files = sorted(name for name in next(os.walk(place), ("", [], []))[2] if is_class_list(name))
        usual = [name for name in files if name.lower() in (*USUAL_YAMLS, *NAME_LISTS) or name.endswith(".names")]
        others = (name for name in files if name.lower().endswith(YAML) and names_classes(place / name))
        if len(lists := {read_class_list(place / name) for name in usual or others}) > 1:
            raise InputError(f"{place}: has lists of classes that differ. Pass the right one to --classes.")
        if lists:
            return lists.pop()
    return ()


def names_classes(yaml_file: Path) -> bool:
    try:
        return "names" in read_yaml(yaml_file)
    except InputError:
        return False


def checked_names(source: Path | str, names: object) -> tuple[str, ...]:
    if isinstance(names, dict) and sorted(names) == sorted(map(str, range(len(names)))):
        names = [names[str(number)] for number in range(len(names))]
    if not (isinstance(names, list) and names and all(isinstance(name, str) and name.strip() for name in names)):
        raise InputError(f"{source}: must name every class, in order or numbered from 0, as in names: [drone, bird].")
    classes = tuple(name.strip() for name in names)
    if len(set(classes)) < len(classes):
        raise InputError(f"{source}: gives two classes the same name. Rename one.")
    return classes


def read_yaml(path: Path) -> dict[str, Any]:
    """A YOLO `data.yaml`, with its keys in lower case and without the empty ones."""
    import yaml

    try:
        text = read_text(path)
        if sum(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)) > MOST_YAML_ALIASES:
            raise InputError(f"{path}: has more than {MOST_YAML_ALIASES} aliases. Write their values out.")
        document = yaml.load(text, yaml.BaseLoader)  # keeps a class named `no` or `1` as text
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: is not YAML ({' '.join(str(error).split())}). Fix it.") from error
    if not isinstance(document, dict):
        raise InputError(f"{path}: is not a YOLO data.yaml. It needs the keys val and names.")
    entries = {str(key).casefold(): value for key, value in document.items() if value not in ("", "null", "~")}
    return {"val": entries.get("valid") or entries.get("validation")} | entries
