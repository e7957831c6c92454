"""Fetches the Java programs that tests and benchmarks run."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory


@cache
def classpath(pom: Path) -> str:
    """Returns the jars that a POM depends on, downloading those that Maven does not have yet."""
    with TemporaryDirectory() as folder:
        listing = Path(folder, "classpath")
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={listing}"]
        result = subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", pom, *goal], stdout=subprocess.PIPE)
        if result.returncode:
            raise OSError(f"Maven cannot fetch what {pom.name} needs:\n{result.stdout.decode(errors='replace')}")
        return listing.read_text()
