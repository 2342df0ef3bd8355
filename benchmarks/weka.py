"""Weka's J48 with its default settings, where Java and its jar are present."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
PRESENT = JAR.exists() and shutil.which("java")


def _write_arff_files(table, n_training, folder):
    """Write the first `n_training` rows to train.arff, and the others to test.arff.

    Categories go by their codes, which need no quoting. The last column is the class.
    """
    header = ["@relation table"]
    columns = {}
    for position, (_, column) in enumerate(table.items()):
        kind = "numeric"
        if not pd.api.types.is_numeric_dtype(column):
            codes, values = pd.factorize(column)
            column = pd.Series(codes).where(codes >= 0).astype("Int64")
            kind = "{" + ",".join(map(str, range(len(values)))) + "}"
        header.append(f"@attribute c{position} {kind}")
        columns[position] = column
    coded = pd.DataFrame(columns)
    for name, part in (("train", coded[:n_training]), ("test", coded[n_training:])):
        rows = part.to_csv(index=False, header=False, na_rep="?")
        (folder / f"{name}.arff").write_text("\n".join([*header, "@data", rows]))


def j48(training, test, target):
    """The seconds that Weka reports for building the tree, its nodes, and its test accuracy."""
    table = pd.concat([training, test], ignore_index=True)
    with tempfile.TemporaryDirectory() as folder:
        _write_arff_files(table[[*table.columns.drop(target), target]], len(training), Path(folder))
        command = ["java", "-Xmx8g", "-cp", JAR, "weka.classifiers.trees.J48", "-t", "train.arff"]
        printed = subprocess.check_output([*command, "-T", "test.arff"], cwd=folder, text=True)

    def last_figure(pattern):
        return float(re.findall(pattern, printed)[-1])

    seconds = last_figure(r"build model: (\S+)")
    n_nodes = int(last_figure(r"Size of the tree :\s+(\d+)"))
    n_right = last_figure(r"Correctly Classified\D*(\d+)")
    return seconds, n_nodes, n_right / len(test)
