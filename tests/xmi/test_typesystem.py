from importlib import import_module
from pkgutil import iter_modules

import cassis

from clinicas.xmi import layers, mapping
from clinicas.xmi.typesystem import CTAKES_DESCRIPTOR, known_types
from tests.support import DATA, needs_data


def describe(path):
    return {
        kind.name: (
            kind.supertype.name,
            {
                (
                    f.name,
                    f.rangeType.name,
                    f.elementType and f.elementType.name,
                    bool(f.multipleReferencesAllowed),
                )
                for f in kind.features
            },
        )
        for kind in cassis.load_typesystem(path).get_types()
    }


@needs_data
def test_every_name_supertype_feature_and_range_equals_upstream():
    ours = describe(CTAKES_DESCRIPTOR)
    assert ours == describe(DATA / "ctakes/data/typesystem/TypeSystem-6.0.0.xml")
    assert sum(name.startswith(mapping.CTAKES) for name in ours) == 178


def test_the_mapping_names_only_real_types_and_features():
    types = known_types()
    names = list(describe(CTAKES_DESCRIPTOR))
    modules = [import_module(f"{layers.__name__}.{module.name}") for module in iter_modules(layers.__path__)]
    values = [value for module in (mapping, *modules) for value in vars(module).values()]
    values += [part for form in mapping.DETAILS.values() for part in vars(form).values()]
    for table in {value for value in values if isinstance(value, mapping.Table)}:
        subtypes = [name for name in [*names, table.type] if table.type in types.ancestors(name)]
        features = {feature for name in subtypes for feature in types.features(name)}
        assert table.type in types
        assert {*table.features.values(), *table.constants} <= features
