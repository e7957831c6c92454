"""Every layer that XMI holds. Each is declared in its module: its types, and how it is read, written and removed."""

from clinicas.xmi.layers import coreference, frames, mentions, relations, roles, spans, temporal, tokens, trees

# In the order of writing. Mentions come after the layers that they refer to.
_MODULES = (spans, tokens, trees, roles, relations, temporal, mentions, coreference, frames)
LAYERS = {layer.name: layer for module in _MODULES for layer in module.LAYERS}
CONTENTS = {name: content for layer in LAYERS.values() for name, content in layer.contents.items()}
