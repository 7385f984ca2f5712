-- Replaces references to the chapters that a hand-in's report omits with plain text.
-- _omitted.txt and _included.txt hold the paths and the sources of those two sets of chapters.
-- A reference to a label in neither set is left for the validation to report.

local function read_project_file(name)
  local file = assert(io.open(pandoc.path.join({ quarto.project.directory, name }), "rb"))
  local text = file:read("a")
  file:close()
  return text
end

local omitted_text, included_text = read_project_file("_omitted.txt"), read_project_file("_included.txt")
local NOUNS_BY_LABEL_PREFIX = { fig = "a figure", tbl = "a table", sec = "a section", eq = "an equation" }

local function has_label(text, label)
  local pattern = label:gsub("%p", "%%%0") .. "[^%w_-]"
  return text:find("#" .. pattern) or text:find("label: *[\"']?" .. pattern)
end

local function has_chapter(text, file_name)
  return text:find(file_name .. "\n", 1, true)
end

function Cite(cite)
  local references, is_changed = pandoc.List(), false
  for _, citation in ipairs(cite.citations) do
    local label = citation.id:gsub("^%u", string.lower)
    if has_label(omitted_text, label) and not has_label(included_text, label) then
      local noun = NOUNS_BY_LABEL_PREFIX[label:match("^%l+")] or "a part"
      references:insert(pandoc.Inlines(noun .. " of the full report"))
      is_changed = true
    else
      references:insert({ pandoc.Cite("@" .. citation.id, { citation }) })
    end
  end
  if not is_changed then return nil end
  return pandoc.utils.blocks_to_inlines(references:map(pandoc.Plain), pandoc.Inlines(", "))
end

function Link(link)
  local file_name = link.target:match("([^/#]+%.qmd)") or link.target:match("([^/#]+%.ipynb)")
  if file_name and has_chapter(omitted_text, file_name) and not has_chapter(included_text, file_name) then
    return link.content
  end
end
