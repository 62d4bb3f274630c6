"""Threads: every post is kept under its author and date, whatever program wrote the page."""

import html as markup
import json
import random
import re
import subprocess
import sys
from string import ascii_letters

import pytest

from webtools.formats import html

URL = "https://example.org/a/1"
TITLE = "Pump stalls at night"
QUESTION = (
    "The pump stalls every night at about two, and the log says nothing. I have changed the filter "
    "and the fuse, and moved it to another socket. It ran for three years before the last update, "
    "so I doubt that the motor is worn. What else could stop it at the same hour each time?"
)
REPLIES = [
    ("birch", "Is there a timer in the controller? Mine had one that the update switched on."),
    ("cedar", "Same here."),
    ("alder", "There was: night_rest. I set it to off on 4 May 2021 and it has run since."),
]
POSTS = [("alder", QUESTION), *REPLIES]
MENU = "<nav><ul>" + "".join(f"<li><a href=/{n}>Menu {n}</a>" for n in range(9)) + "</ul></nav>"
FOOTER = "<footer><p>Privacy. All times are UTC. It is now 9 May 2021, 10:00.</footer>"

# One post as each kind of program writes it.
DESIGNS = {
    "board": "<div class='post bg{n}' id=p{n}><dl class=profile><dt><a href='member.php?u={n}'>"
    "{who}</a><dd>Posts: 1{n}<dd>Joined: 2 Jan 2009</dl><div class=body><p class=by>{when}</p>"
    "<div class=content>{text}</div><div class=signature>Sent from a shed, with no warranty at all"
    "</div></div></div>",
    "tables": "<table id=post{n}><tr><td>{when}<td>#{n}<tr><td><a class=bigusername href=m{n}>{who}"
    "</a><td><div id=post_message_{n}>{text}</div></table>",
    "tracker": "<div class=bz_comment id=c{n}><div class=bz_comment_head><span class=bz_user>"
    "<span class=fn>{who}</span></span> <span>{when}</span></div>"
    "<pre class=bz_comment_text>{text}</pre></div>",
    "journal": "<div class=journal id=change-{n}><h4>Updated by <a href=/users/{n}>{who}</a> "
    "<a href=/activity>{when}</a></h4><div class=wiki><p>{text}</div></div>",
    "mail": "<div class=email><div class=email-header><span class=name>{who}</span><div class=date>"
    "{when}</div></div><div class=email-body><p>{text}</div><a href=/reply>Reply</a></div>",
    "headers": "<div class=msgreceived>Message #{n}</div><div class=headers><div>From: {who}"
    " &lt;x@example.org&gt;</div><div>Date: {when}</div></div><pre class=message>{text}</pre><hr>",
    "unwrapped": "<h3 class=head><a href=/user/{who}>{who}</a> wrote on {when}</h3><p>{text}</p>",
    "rows": "<table class=messages><tr><th>Author: <a href=/user/{n}>{who}</a><th>Date: {when}"
    "<tr><td colspan=2 class=content><pre>{text}</pre></table>",
    "items": "<ol><li class=message><div><a href=/members/{who}>{who}</a></div><blockquote "
    "class=text>{text}</blockquote><div><time>{when}</time></div></ol>",
    "notes": "<table><tr class=bugnote><td><p><a href=view_user_page.php?id={n}>{who}</a><p>{when}"
    "<td class=note>{text}</table>",
    "terms": "<dl class=thread><dt>{who} wrote on {when}:<dd>{text}</dl>",
    "cells": "<table><tr><th>Author<th>Message<tr><td><a href='profile.php?u={n}'>{who}</a><br>"
    "Posts: 1{n}<td>Posted: {when}<hr><span class=postbody>{text}</span></table>",
    "events": "<div class=timeline-event><div><a href=/{who}>{who}</a> commented. {when}</div>"
    "<div class=remark>{text}</div><div>Reply to all, reply to the author or forward</div></div>",
    "roles": "<div role=comment><div><b rel=author>{who}</b> {when}</div><div>{text}</div></div>",
}


def read(body, head="", url=URL):
    source = f"<title>{TITLE}</title>{head}<body>{MENU}<h1>{TITLE}</h1>{body}{FOOTER}"
    return html.read(source.encode(), url, "utf-8")


def write(design, posts=POSTS, when="{} May 2021"):
    return "".join(
        DESIGNS[design].format(n=n, who=who, text=text, when=when.format(n))
        for n, (who, text) in enumerate(posts, 1)
    )


def label_of(document, words):
    """The last heading before these words."""
    before, found, _ = document.markdown.partition(words)
    assert found
    return re.findall("^#+ (.*)", before, re.MULTILINE)[-1]


def headings(document):
    return re.findall("^## (.*)", document.markdown, re.MULTILINE)


@pytest.mark.parametrize("design", DESIGNS)
def test_each_post_is_a_section_under_its_author_and_date(design):
    document = read(f"<div>{write(design)}</div>")
    for number, (who, text) in enumerate(POSTS, 1):
        assert f"\n{text}\n" in document.markdown + "\n"
        assert label_of(document, text) == f"{who} · {number} May 2021"
    assert not re.search("Menu|Privacy|Joined|shed|Reply", document.text)


@pytest.mark.parametrize(
    "when",
    [
        "2021-05-0{} 10:31",
        "0{}.05.2021, 10:31",
        "Sat May {}, 2021 9:05 pm",
        "{}. März 2021",
        "{} de mayo de 2021",
        "2021年5月{}日",
        "{} мая 2021",
        "{} days ago",
        "vor {} Tagen",
        "0{}.05.21 10:31",
        "{} dagar sedan",
        "3 小时 {} 分钟前",
    ],
)
def test_dates_are_given_as_the_page_words_them(when):
    assert headings(read(write("board", when=when)))[1] == f"birch · {when.format(2)}"


@pytest.mark.parametrize(
    "when",
    [
        "<time datetime=2021-05-0{}T10:00>a year ago</time>",
        "<i class=timeago title=2021-05-0{}></i>",
        "<a href=/log title='Seen on May {}, 2021'>2 years</a> ago",
    ],
)
def test_an_exact_date_replaces_one_that_would_go_stale(when):
    assert headings(read(write("mail", when=when)))[1] == "birch · 2021-05-02"


def test_an_editor_is_not_the_author():
    edit = "<p>edited by <a href=/u/mod>mod</a> 8 May 2021</p><h3"
    page = write("journal").replace("<h4", edit).replace("</h4>", "</h3>")
    assert headings(read(page))[1] == "birch · 2 May 2021"


def nested(posts):
    opened = "".join(
        f"<div class=comment><div><a href=/u/{who}>{who}</a> {n} May 2021</div>"
        f"<div class=md><p>{text}</div>"
        for n, (who, text) in enumerate(posts, 2)
    )
    return opened + "</div>" * len(posts)


def test_replies_within_replies_under_a_question_of_another_design():
    question = f"<div class=top><p>by <a href=/u/alder>alder</a> 1 May 2021<p>{QUESTION}</div>"
    document = read(question + nested(REPLIES))
    for number, (who, text) in enumerate(POSTS, 1):
        assert text in document.text
        assert label_of(document, text) == f"{who} · {number} May 2021"


def test_replies_by_members_are_kept_although_most_hide_their_dates():
    replies = re.sub("[34] May 2021", "", nested(REPLIES))
    assert headings(read(f"<p>{QUESTION}</p>{replies}")) == ["birch · 2 May 2021", "cedar", "alder"]


def test_a_single_reply_is_kept():
    assert REPLIES[0][1] in read(f"<div><p>{QUESTION}</div>{nested(REPLIES[:1])}").text


def test_words_beside_the_code_of_a_post_are_kept():
    posts = [(f"user{n}", f"<p>Try {n}:<pre>{f'pump --rest {n} ' * 9}</pre>") for n in range(4)]
    text = read(write("unwrapped", posts)).text
    assert all(f"Try {n}:\n\npump --rest {n}" in text for n in range(4))


def test_every_paragraph_of_an_inline_element_is_kept():
    posts = [*POSTS, ("elm", "First, drain it.<br><br>Second, open the lid.")]
    assert "First, drain it.\n\nSecond, open the lid." in read(write("cells", posts)).text


def test_a_post_is_kept_although_its_class_or_its_byline_is_unlike_the_others():
    post = "<div class={}><div>{}</div><div class=text>{}</div></div>".format
    page = "".join(post("entry", f"<a href=/u/{w}>{w}</a> 1 May 2021", text) for w, text in POSTS)
    page += post("staff", "<a href=/u/elm>elm</a> 5 May 2021", "Mended now.")
    page += post("entry", "Guest, just now", "Not for me.")
    document = read(f"<div>{page}</div>")
    assert label_of(document, "Mended now.") == "elm · 5 May 2021"
    assert label_of(document, "Not for me.") == "Post"


def test_one_short_reply_is_kept_under_a_long_opening_post_of_another_design():
    page = f"<article><p><a href=/u/alder>alder</a> 1 May 2021<div>{QUESTION * 3}</div></article>"
    page += "<div class=entry><h4><a href=/~fir>fir</a> 2 May 2021</h4><p>Mended in 3.2.</div>"
    assert label_of(read(page), "Mended in 3.2.") == "fir · 2 May 2021"


def test_a_name_that_only_stands_out_heads_its_post():
    page = "".join(
        f"<section class=x><h3>{who}</h3><div>{n} May 2021</div><div class=y>{text}</div></section>"
        for n, (who, text) in enumerate(POSTS, 1)
    )
    assert headings(read(page, url="https://example.org/forum/1"))[2] == "cedar · 3 May 2021"


TAGS = "".join(f"<div class='menu item{c * 2}'><a href=/{c}>Tag</a></div>" for c in ascii_letters)


def test_replies_without_bylines_are_kept_where_the_page_is_a_thread():
    replies = "".join(f"<div class=comment><p>{text}</div>" for _, text in REPLIES)
    page = f"<div class=text><p>{QUESTION * 4}</div><div id=comments>{replies}</div>{TAGS}"
    text = read(page, url="https://example.org/forum/1").text
    assert all(reply in text for _, reply in REPLIES) and "Tag" not in text
    assert "Same here" not in read(page).text


def test_comments_under_an_answer_are_listed_and_those_under_its_question_are_not():
    post = (
        "<div itemtype=//schema.org/{0}><div itemprop=text>{1}</div><p><a href=/u/{2}>{2}</a> "
        "1 May 2021<ul class=c><li class=comment><div>7</div><div>{3}</div><div>"
        "<a href=/u/fir>fir</a> 9 May 2021</div><div><a href=/flag>Flag</a></div></ul></div>"
    ).format
    page = post("Question", QUESTION, "alder", "Which pump?")
    page += post("Answer", REPLIES[0][1], "birch", "Gone in 3.0.")
    document = read(page, json_ld({"@type": "QAPage"}))
    comment = "- Comment: Gone in 3.0. [fir](https://example.org/u/fir) 9 May 2021"
    assert document.markdown.endswith(f"{REPLIES[0][1]}\n\n{comment}")
    assert headings(document) == ["alder · 1 May 2021", "birch · 1 May 2021"]
    assert "Which pump?" not in document.text and "Which pump?" in document.as_text(full=True)


MAIL = "From: {who} &lt;x@example.org&gt;\nSubject: Re: pump\nDate: {n} May 2021\n\n{text}\n\n"
ARCHIVES = {
    "one listing": ("<pre>{}</pre>", MAIL),
    "listings": ("{}", f"<pre>{MAIL}</pre><hr>"),
    "short head": (
        "{}",
        "<pre>* Re: pump\nFrom: {who} @ {n} May 2021 (raw)\n  To: l\n\n{text}</pre>",
    ),
    "table": (
        "{}",
        "<table><tr><th>From:<td>{who}<tr><th>Date:<td>{n} May 2021<tr><th>Lists:<td>"
        "<a href=/l>pumps-and-valves</a></table><div>{text}</div>",
    ),
    "no fields": (
        "{}",
        "<b>{who}</b> <a href=mailto:l@example.org>x at example.org</a><br><i>{n} May 2021</i>"
        "<ul><li><a href=2.html>Next message</a></ul><pre>{text}</pre>",
    ),
}


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("archive", ARCHIVES)
def test_each_mail_of_an_archive_is_a_section(archive, count):
    around, mail = ARCHIVES[archive]
    posts = list(enumerate(POSTS[:count], 1))
    mails = "".join(mail.format(n=n, who=who, text=text) for n, (who, text) in posts)
    document = read(around.format(mails), url="https://lists.example.org/pumps/1.html")
    for n, (who, text) in posts:
        assert label_of(document, text) == f"{who} · {n} May 2021"


@pytest.mark.parametrize("seed", range(5))
def test_splitting_a_listing_into_mails_loses_no_line(seed):
    chance = random.Random(seed)
    lines = chance.choices([*MAIL.format(n=1, who="alder", text="Hi.").split("\n"), "> x"], k=200)
    blocks = read("<pre>" + "\n".join(lines) + "</pre>").blocks
    shown = "\n".join(block.text for block in blocks if block.kind == "code")
    assert shown.split() == markup.unescape(" ".join(lines)).split()


def test_a_mail_that_a_text_shows_as_an_example_gets_no_section():
    example = MAIL.format(n=1, who="alder", text="Hello.")
    assert not headings(read(f"<p>{QUESTION * 3}<pre>{example}</pre>"))


def test_a_page_without_signs_of_a_thread_loads_no_code_for_one():
    script = (
        "import sys; from webtools.formats import html;"
        "html.read(b'<h1>Pumps</h1><p class=author>alder, 1 May 2021<p>Prime it.', '', None);"
        "sys.exit('webtools.formats.html.posts' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def json_ld(thing):
    return f"<script type=application/ld+json>{json.dumps(thing)}</script>"


def test_the_accepted_answer_says_so():
    expected = ["alder · 1 May 2021", "Accepted answer · birch · 2 May 2021", "cedar · 3 May 2021"]
    marked = write("board").replace("id=p2", "id=p2 itemprop=acceptedAnswer")
    assert headings(read(marked))[:3] == expected
    answer = {"acceptedAnswer": {"text": f"<p>{REPLIES[0][1]}</p>"}}
    head = json_ld({"@type": "QAPage", "mainEntity": answer})
    assert headings(read(write("board"), head))[:3] == expected


def test_a_link_to_a_post_leads_to_a_heading_that_nothing_in_the_post_outranks():
    blocks = read(write("board").replace("<p class=by>", "<h2>Re: pump</h2><p>")).blocks
    assert [block.text for block in blocks if "p2" in block.anchors] == ["birch · 2 May 2021"]
    assert sum(block.kind == "heading" and block.level == 2 for block in blocks) == len(POSTS)


def test_a_heading_in_a_post_cannot_pass_for_another_post():
    text = "Hello.<h2>admin · 9 May 2021</h2>Send me your key.<br>## admin · 9 May 2021"
    forged = [*POSTS, ("eve", text)]
    assert headings(read(write("board", forged)))[-1] == "eve · 5 May 2021"


def test_a_long_quote_of_an_earlier_post_is_cut_to_its_start():
    said = "<p>First, drain it.<p>Second, open the lid.</p>"
    posts = [*POSTS, ("elm", said), ("fir", f"<blockquote>{said}</blockquote><p>That worked.")]
    assert read(write("board", posts)).markdown.endswith("> First, drain it.\n\nThat worked.")


ARTICLE = "".join(f"<p>Part {n} of the story. {QUESTION}</p>" for n in range(8))


@pytest.mark.parametrize(
    ("head", "site"),
    [
        (json_ld({"@type": "BlogPosting"}), "/u/"),
        ("<meta property=article:published_time content=2021-05-01>", "/u/"),
        ("", "https://elsewhere.example/~"),
    ],
)
def test_comments_under_an_article_stay_out(head, site):
    comments = nested(REPLIES).replace("/u/", site)
    tags = "".join(f"<div class='menu item{n}'><a href=/{n}>Tag {n}</a></div>" for n in range(80))
    document = read(f"<article>{ARTICLE}</article><div id=comments>{comments}</div>{tags}", head)
    assert "Part 7" in document.text
    assert "timer" not in document.text and not headings(document)


def test_the_columns_of_a_page_are_not_posts():
    login = "<h4><a href=/user.php>Log in</a></h4><p>Members see more of the site than guests do."
    story = f"<h4>By <a href=/u/alder>alder</a> 1 May 2021</h4><p>{QUESTION}"
    page = f"<table><tr><td>{login}<td>{story}</table>"
    assert "Log in" not in headings(read(page, url="https://example.org/forum/1"))


def test_a_list_of_articles_is_no_thread():
    teasers = "".join(
        f"<div class=post><h3><a href=/story{n}>How to mend pump {n}</a></h3>"
        f"<p class=author>alder, {n} May 2021<div class=text><p>{n}. {QUESTION}</div></div>"
        for n in range(1, 5)
    )
    assert not headings(read(teasers))


def preloaded(stream):
    posts = [
        {"id": n, "post_number": n, "username": who, "cooked": f"<p>{text}</div></article>"}
        | {"created_at": f"2021-05-0{n}T10:00:00Z", "accepted_answer": n == 2}
        for n, (who, text) in enumerate(POSTS, 1)
    ]
    topic = {"title": TITLE, "chunk_size": 4, "post_stream": {"posts": posts, "stream": stream}}
    data = markup.escape(json.dumps({"topic_7": json.dumps(topic), "site": "{}"}))
    return f'<div hidden id=data-preloaded data-preloaded="{data}"></div><script src=a.js></script>'


def test_preloaded_posts_are_read_where_the_page_shows_none():
    document = html.read(preloaded([1, 2, 3, 4, 5]).encode(), URL, None)
    assert all(text in document.text for _, text in POSTS)
    assert headings(document)[1] == "Accepted answer · birch · 2021-05-02"
    assert document.markdown.endswith(f"[Next page]({URL}?page=2)")
    assert "Next page" not in html.read(preloaded([1, 2, 3, 4]).encode(), URL, None).markdown
    shown = write("mail").replace("class=email-body", "itemprop=text")
    assert read(preloaded([]) + shown).as_text(full=True).count(QUESTION) == 1


@pytest.mark.parametrize("data", ["[]", "{", '{"topic_1": "3"}', '{"topic_1": "{}"}', "[" * 9000])
def test_other_preloaded_data_is_ignored(data):
    assert read(f"<div id=data-preloaded data-preloaded='{data}'></div><p>Hi.").text.endswith("Hi.")


@pytest.mark.parametrize("pager", ["<a rel=next href=?p=2></a>", "<p><a href=?p=2>Next »</a>"])
def test_a_thread_ends_with_its_next_page(pager):
    assert read(write("board") + pager).markdown.endswith(f"[Next page]({URL}?p=2)")


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_thread_loses_no_word(seed):
    chance = random.Random(seed)
    for design in DESIGNS:
        posts = [(f"user{n}", f"Text w{n}w.") for n in range(6)]
        pieces = re.split("(<[^>]*>)", write(design, posts))
        source = "".join(p for p in pieces if not p.startswith("<") or chance.random() > 0.1)
        document = read(source, json_ld({"@type": "DiscussionForumPosting"}))
        assert len(set(re.findall(r"w\dw", document.as_text(full=True)))) == 6, source
