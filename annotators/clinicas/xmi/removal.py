"""Takes layers out of XMI so that they can be computed again."""

from collections.abc import Iterable

from clinicas.garbage import collector_paused
from clinicas.xmi.details import find_details, plan_elements
from clinicas.xmi.layers import LAYERS
from clinicas.xmi.layers.contract import Removal
from clinicas.xmi.xmi_file import XmiFile


@collector_paused()
def without_layers(file: XmiFile, layers: Iterable[str]) -> bytes:
    """Takes layers out of a file, and returns its XMI. One that XMI does not hold, such as a plugin's, is passed over.

    Raises:
        InputError: It would delete gold annotations, or leave other annotations pointing at nothing.
    """
    # These say which layer a structure belongs to, from features that are about to be unset.
    file.derived(find_details)
    file.derived(plan_elements)
    removal = Removal(file.text, file)
    for layer in (LAYERS[name] for name in layers if name in LAYERS):
        removal.layer = layer.name
        removal.delete([xmi_id for type_name in layer.types for xmi_id in file.indexed(type_name)])
        if layer.remove:
            layer.remove(removal)
    return removal.finish("--replace")
