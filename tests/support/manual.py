"""The examples in the docs, for tests to run."""

import re

from tests.support.scratch import REPOSITORY


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (REPOSITORY / page).read_text(), re.MULTILINE | re.DOTALL)
