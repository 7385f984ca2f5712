-- Extracts each answer of a rendered page as Markdown for a notebook.
-- The output is a JSON list of { topic, text }.

local answers = pandoc.List()

local notebook_filter = {
  Link = function(link)
    if link.classes:includes("quarto-xref") then return link.content .. pandoc.Inlines(" of the report") end
    if not link.target:find("^%a+:") then return link.content end
  end,
  Span = function(span) return span.content end,
  Div = function(div) return div.content end,
  Image = function(image) return image.caption end,
}

function Div(div)
  if not div.classes:includes("answer") then return nil end
  local heading = pandoc.utils.stringify(div.content[1])
  div.content[1] = pandoc.Para(pandoc.Strong(heading))
  local document = pandoc.Pandoc(div.content):walk(notebook_filter)
  local text = pandoc.write(document, "commonmark+tex_math_dollars+pipe_tables", { columns = 96 })
  answers:insert({ topic = heading:match(" · (.*)") or heading, text = text })
end

function Pandoc()
  return pandoc.Pandoc(pandoc.RawBlock("markdown", pandoc.json.encode(answers)))
end
