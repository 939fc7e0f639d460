"""Which places are countries or states, by ISO 3166. Any other stays a LOCATION."""

from functools import cache

import pycountry

from kg_alignment.demonyms import countries_by_demonym

# Elsewhere, ISO's names of states are not English, or are mostly those of their capitals.
_FEDERATIONS = ("US", "CA", "AU", "IN")
_OTHER_COUNTRY_NAMES = ("US", "USA", "America", "UK", "Britain", "Great Britain", "UAE", "USSR")
_ALSO_CITIES = ("New York", "Washington", "Victoria", "Delhi", "Quebec", "Chandigarh")


def place_tag(name: str) -> str:
    return _tags().get(name.replace(".", "").removeprefix("the "), "LOCATION")


@cache
def _tags() -> dict[str, str]:
    countries = {
        getattr(country, field, country.name)
        for country in pycountry.countries
        for field in ("name", "common_name", "official_name")
    }.union(_OTHER_COUNTRY_NAMES, *countries_by_demonym().values())
    states = {
        state.name
        for state in pycountry.subdivisions
        if state.country_code in _FEDERATIONS and state.type != "Outlying area"
    }
    return dict.fromkeys(countries - states, "COUNTRY") | dict.fromkeys(
        states.difference(countries, _ALSO_CITIES), "STATE_OR_PROVINCE"
    )
