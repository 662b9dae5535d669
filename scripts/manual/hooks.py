"""MkDocs hooks that let the same Markdown be read in the repository and as a site."""

import os
import re
import subprocess
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
ROOT_PAGES = {
    ROOT / "README.md": "index.md",
    ROOT / "CONTRIBUTING.md": "contributing/index.md",
    ROOT / "CHANGELOG.md": "changelog.md",
}
# The extensions that are not also Pygments' names.
LANGUAGES = {"h": "c", "hpp": "cpp", "cuh": "cuda", "cl": "c"}
# The path of a relative link, inline or in a definition, without its anchor.
LINK = re.compile(r"(\]\(|^\[[^\]^]+\]: )([\w.][\w./+-]*)(?=[#)\s])", re.MULTILINE)
MARKER = re.compile(r"^<!-- generated: (\S+) -->$", re.MULTILINE)
# What takes a marker's place: directions for mkdocstrings and mkdoxy.
DIRECTIONS = {
    "python": "".join(
        f"::: parifold{module}\n\n" for module in ("", ".reconcile", ".sinter", ".sionna")
    ),
    "cpp": "::: doxy.parifold.file.list\nsuffix: .hpp\n",
    "c": "::: doxy.parifold.file.list\nsuffix: .h\n",
}


def site_path(path: Path) -> str:
    """Where a file or folder of the repository goes, as MkDocs names it."""
    if path in ROOT_PAGES:
        return ROOT_PAGES[path]
    if path.is_relative_to(DOCS) and not path.is_dir():
        return path.relative_to(DOCS).as_posix()
    name = "/".join(re.sub(r"^\.", "_", part) for part in path.relative_to(ROOT).parts)
    return f"source/{name}" if path.suffix in (".md", ".png", ".svg") else f"source/{name}.md"


def as_markdown(path: Path) -> str:
    """A page for a file or folder outside the manual. The search leaves out all but Markdown."""
    if path.suffix == ".md":
        return path.read_text()
    head = f"---\nsearch: {{exclude: true}}\nhide: [toc]\n---\n# `{path.relative_to(ROOT)}`\n\n"
    if path.is_dir():
        names = sorted(child.name for child in path.iterdir() if child.name != "__pycache__")
        return head + "".join(f"- [`{name}`]({name})\n" for name in names)
    text = path.read_text()
    language = "sh" if text.startswith("#!/usr/bin/env bash") else path.suffix[1:] or "text"
    return f"{head}``````{LANGUAGES.get(language, language)}\n{text.rstrip()}\n``````\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Adds the root's pages and all that is linked outside docs/, and points the links there."""
    pending = [DOCS / file.src_uri for file in files.documentation_pages()] + list(ROOT_PAGES)
    seen = set(pending)

    def relink(path: Path, text: str) -> str:
        def replace(link: re.Match[str]) -> str:
            target = ((path if path.is_dir() else path.parent) / link[2]).resolve()
            if not (target.exists() and target.is_relative_to(ROOT)):
                return link[0]  # MkDocs reports it.
            if target not in seen and site_path(target).startswith("source/"):
                seen.add(target)
                pending.append(target)
            return link[1] + os.path.relpath(site_path(target), Path(site_path(path)).parent)

        return LINK.sub(replace, text)

    while pending:
        path = pending.pop()
        name = site_path(path)
        content = as_markdown(path) if name.endswith(".md") else path.read_bytes()
        if isinstance(content, str) and (path.suffix == ".md" or path.is_dir()):
            content = relink(path, content)
        if original := files.get_file_from_path(name):
            files.remove(original)
        level = InclusionLevel.NOT_IN_NAV if name.startswith("source/") else InclusionLevel.INCLUDED
        files.append(File.generated(config, name, content=content, inclusion=level))
    return files


def help_of(*command: str) -> str:
    return subprocess.check_output([ROOT / "build/parifold", *command, "--help"], text=True).strip()


def help_sections() -> str:
    listing = help_of().partition("Subcommands:\n")[2].partition("\n\n")[0]
    return "\n".join(
        f"## `parifold {name}`\n\n```text\n{help_of(name)}\n```\n"
        for name in re.findall(r"^  (\S+)", listing, re.MULTILINE)
    )


@event_priority(50)  # Before mkdoxy looks for its directions.
def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    return MARKER.sub(
        lambda marker: help_sections() if marker[1] == "help" else DIRECTIONS[marker[1]], markdown
    )


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    # GitHub needs \| in a table's code, and Python-Markdown keeps the backslash.
    return re.sub(r"<td.*</td>", lambda cell: cell[0].replace(r"\|", "|"), html)


def on_config(config: MkDocsConfig) -> None:
    """Renders ```math fences as MathML, which browsers show without a script."""

    def render(source: str, *_: object, **__: object) -> str:
        return f'<div class="math">{convert(source, display="block")}</div>'

    fence = {"name": "math", "class": "math", "format": render}
    config.mdx_configs["pymdownx.superfences"] = {"custom_fences": [fence]}
