"""The `clinicas` command."""

import argparse
import gc
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from clinicas.errors import ClinicasError, OutputError, describe_fault, is_out_of_memory
from clinicas.garbage import collector_paused

_EPILOG = """\
start here:
  clinicas annotate notes -o out     write out/NAME.xmi for each note in the folder
  clinicas annotate notes -o out --format html   write pages to read, from out/index.html
  clinicas cohort notes --with diabetes -o patients.csv   find patients
  clinicas validate out              check that cTAKES can read the XMI

Run `clinicas COMMAND --help` for a command's options and examples. Nothing uses the network."""
# Each has a module of its name.
_COMMANDS = "annotate cohort abstract parse piper bridge serve review dictionary train evaluate validate".split()
_RESUME = "run the same command again to resume"


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command with these arguments, or the program's, and returns its exit status."""
    first = (sys.argv[1:] if arguments is None else arguments)[:1]
    # Importing the other commands would slow the start of the chosen one.
    names = first if first and first[0] in _COMMANDS else _COMMANDS
    with collector_paused():
        modules = {name: import_module(f"clinicas.cli.{name}") for name in names}
    if arguments is None:
        # What was imported lasts as long as the program, so no collection need walk it, during the run or at its end.
        gc.freeze()
    parser = argparse.ArgumentParser(
        prog="clinicas",
        description="Annotate clinical notes, and write the result as Apache cTAKES XMI.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"clinicas {version('clinicas')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, module in modules.items():
        command = commands.add_parser(
            name,
            help=module.SUMMARY,
            description=module.DESCRIPTION,
            epilog=module.EPILOG,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.set_defaults(can_resume=name in ("annotate", "piper"))
        command.set_defaults(run=module.run, takes_any_flag=hasattr(module, "TAKES_ANY_FLAG"))
    options, others = parser.parse_known_args(arguments)
    options.others = others
    if options.others and not getattr(options, "takes_any_flag", False):
        parser.error(f"unrecognized arguments: {' '.join(options.others)}")
    if "run" not in options:
        parser.print_help(sys.stderr)
        return 2
    return _run(options)


def _run(options: argparse.Namespace) -> int:
    """Runs a command, and turns whatever stops it into a message and an exit status."""
    resume = f"; {_RESUME}" if options.can_resume else ""
    try:
        return int(options.run(options))
    except OutputError as error:
        print(f"clinicas: {error}; once that is put right, {_RESUME}", file=sys.stderr)
        return 1
    except ClinicasError as error:
        print(f"clinicas: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"clinicas: {error.filename or 'a file'}: {error.strerror}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"clinicas: interrupted{resume}", file=sys.stderr)
        return 130
    except Exception as error:
        if is_out_of_memory(error):
            print("clinicas: there is not enough memory; free some, or give less input", file=sys.stderr)
        else:
            # Python would also print the error's own message, which could quote a note.
            traceback.print_tb(error.__traceback__)
            print(f"clinicas: {describe_fault(error)}", file=sys.stderr)
        return 1
