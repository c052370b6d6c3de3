"""XML that expands no entities and fetches nothing."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from verifuse.errors import VerifuseError


def parse_xml(data: bytes, origin: str) -> Element:
    try:
        return ElementTree.fromstring(data)
    except DefusedXmlException:
        raise VerifuseError(
            f"{origin} declares XML entities, which are never expanded. "
            "If you trust the file, write them out first, as `xmllint --noent --dropdtd` does."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise VerifuseError(f"{origin} is not well-formed XML: {error}. Mend it there.") from None


def local_name(name: str) -> str:
    """The last part of an IRI or of a tag."""
    return re.split(r"[#/}]", name)[-1]
