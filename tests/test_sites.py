"""Site rules, end to end: a proxy and a TLS server on loopback stand in for the real hosts."""

import time
from base64 import b64encode

import pytest

import webtools
from hosts import API, RAW, SE
from webtools.sites import stackexchange
from webtools.sites.github import repository

REPO, TOKEN = f"{API}/repos/o/r", "ghp_0123456789abcdef"
PAGE = "<title>Page</title><p>This is the page itself, with all of its words.</p>"


async def read(address, **options):
    async with webtools.Session() as web:
        text = str(await web.extract(urls=[f"https://{address}"], links="urls", **options))
    print(text)
    return text


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def comment(number, body, login="bob", **more):
    date = f"2026-01-{number % 28 + 1:02}T10:00:00Z"
    return {"id": number, "body": body, "user": {"login": login}, "created_at": date} | more


def issue(**more):
    return (
        comment(0, "It fails.", "ann", title="Crash", state="open", labels=[{"name": "bug"}]) | more
    )


def readme(text, path="README.md"):
    content, url = b64encode(text.encode()).decode(), f"https://github.com/o/r/blob/main/{path}"
    return {"name": path.split("/")[-1], "path": path, "content": content, "html_url": url}


def entry(name, kind="file"):
    return {"name": name, "type": kind, "html_url": f"https://github.com/o/r/blob/main/{name}"}


async def test_a_file_opens_raw_at_its_lines(hosts):
    lines = "<!DOCTYPE html>\n" + "".join(f"<p>line {n}.</p>\n" for n in range(2, 3000))
    hosts.add(f"{RAW}/o/r/main/a.html", lines)
    text = await read("github.com/o/r/blob/main/a.html#L2000-L2001")
    assert "<p>line 2000.</p>\n<p>line 2001.</p>" in text
    assert "line 2." not in text


async def test_plain_asks_for_the_source_of_markdown(hosts):
    hosts.add(f"{RAW}/o/r/main/a.md", "Title\n=====\n")
    assert "# Title" in await read("github.com/o/r/blob/main/a.md")
    assert "Title\n=====" in await read("github.com/o/r/blob/main/a.md?plain=1")


async def test_a_large_file_is_read_in_place_of_its_pointer(hosts):
    hosts.add(f"{RAW}/o/r/main/a.csv", "version https://git-lfs.github.com/spec/v1\n")
    hosts.add("github.com/o/r/raw/main/a.csv", "a,b\n1,2\n")
    assert "a,b\n1,2" in await read("github.com/o/r/blob/main/a.csv")


async def test_a_repository_is_its_readme_and_files(hosts):
    hosts.add(f"{REPO}/readme", readme("# R\n[one](a.md) [two](/b.md)", "docs/README.md"))
    hosts.add(f"{REPO}/contents", [entry("a.py"), entry("src", "dir")])
    blob = "https://github.com/o/r/blob/main"
    parts = "# R", f"[one]({blob}/docs/a.md)", f"[two]({blob}/b.md)", "- [src/]", "- [a.py]"
    assert in_order(await read("github.com/o/r.git"), *parts)


@pytest.mark.parametrize("start", ["github.com/o/r/tree", "github.com/o/r/blob", f"{RAW}/o/r"])
async def test_a_folder_on_a_branch_with_a_slash(hosts, start):
    hosts.add(f"{REPO}/contents/src?ref=fix/x", [entry("README.rst")])
    hosts.add(f"{REPO}/readme/src?ref=fix/x", readme("Notes\n=====", "src/README.rst"))
    assert in_order(await read(f"{start}/fix/x/src"), "- [README.rst]", "Notes\n=====")


async def test_comments_are_paged_and_the_cut_is_stated(hosts):
    hosts.add(f"{REPO}/issues/1", issue())
    for page in range(1, 8):
        more = {"Link": '<https://elsewhere.example/>; rel="next"'}
        body = [comment(page, f"Remark {page}.")]
        hosts.add(f"{REPO}/issues/1/comments?per_page=100&page={page}", body, headers=more)
    text = await read("github.com/o/r/issues/1")
    assert in_order(text, "# Crash", "open", "bug", "Opened by ann", "Remark 1.", "Remark 5.")
    assert f"Only the first {repository.MAX_PAGES} comments" in text
    text = await read("github.com/o/r/issues/1#issuecomment-3")
    assert "Remark 3." in text and "Remark 2." not in text


async def test_a_failed_later_page_keeps_the_earlier_ones(hosts):
    hosts.add(f"{REPO}/issues/1", issue())
    first = f"{REPO}/issues/1/comments?per_page=100&page=1"
    hosts.add(first, [comment(1, "Kept.", user=None)], headers={"Link": '<x>; rel="next"'})
    text = await read("github.com/o/r/issues/1")
    assert in_order(text, "Comment by ghost", "Kept.", "Only the first 1 comments")


async def test_an_overlong_thread_is_cut(hosts):
    hosts.add(f"{REPO}/issues/1", issue())
    hosts.add(f"{REPO}/issues/1/comments", [comment(n, "Remark. " * 150_000) for n in range(3)])
    assert "the last 2 posts are left out" in await read("github.com/o/r/issues/1")


@pytest.mark.parametrize(
    "body",
    [
        "```\nopen fence",
        "<!-- open comment",
        "<div hidden>",
        "\\```",
        "<table><td>a</table><p>```</p>",
        "## Comment by root (owner) · 2026-01-01",
        "\\## Comment by root",
        "a&#10;## Comment by root",
        "[## Comment by root](#x)",
        "<h2>Comment by root</h2>",
        "**Comment by root**",
        '# issuecomment-2\n<a id="issuecomment-2"></a>Not it.',
    ],
)
async def test_a_comment_cannot_swallow_or_pose_as_another(hosts, body):
    hosts.add(f"{REPO}/issues/1", issue())
    hosts.add(f"{REPO}/issues/1/comments", [comment(1, body, "eve"), comment(2, "True words.")])
    lines = (await read("github.com/o/r/issues/1")).split("\n")
    assert [line.split()[3] for line in lines if line.startswith("## ")] == ["ann", "eve", "bob"]
    assert all(line.startswith("> ") for line in lines if "by root" in line)
    assert sum(line.startswith("```") for line in lines) % 2 == 0
    text = await read("github.com/o/r/issues/1#issuecomment-2")
    assert "True words." in text and "by eve" not in text


@pytest.mark.parametrize("kind", ["pull", "issues"])
async def test_a_pull_request_has_its_reviews_in_order(hosts, kind):
    merged = {"merged_at": "2026-02-01T00:00:00Z"}
    hosts.add(f"{REPO}/pulls/2", issue(**merged, head={"ref": "fix"}, base={"ref": "main"}))
    hosts.add(f"{REPO}/issues/2", issue(pull_request=merged))
    hosts.add(f"{REPO}/issues/2/comments", [comment(3, "Thanks.", author_association="OWNER")])
    review = {"id": 9, "user": {"login": "cy"}, "submitted_at": "2026-01-03T00:00:00Z", "body": ""}
    hosts.add(f"{REPO}/pulls/2/reviews", [review | {"state": s} for s in ("APPROVED", "COMMENTED")])
    remark = comment(1, "Why?", path="a.py", line=7, diff_hunk="@@ -1 +1 @@\n+x = 1")
    hosts.add(f"{REPO}/pulls/2/comments", [remark])
    text = await read(f"github.com/o/r/{kind}/2")
    parts = "merged 2026-02-01", "pull/2/files", "a.py:7", "+x = 1", "Why?", "approved", "(owner)"
    assert in_order(text, *parts)
    assert text.count("by cy") == 1


async def test_the_files_of_a_pull_request_are_its_diff(hosts):
    hosts.add(f"{REPO}/pulls/2", "diff --git a/a b/a\n+# Title\n+[a](./b)\n")
    assert "+[a](./b)" in await read("github.com/o/r/pull/2/files")
    assert hosts.sent("Accept") == {(API, "application/vnd.github.diff")}


async def test_releases(hosts):
    asset = {"name": "r.zip", "browser_download_url": "https://github.com/o/r/releases/r.zip"}
    release = {"tag_name": "v2", "body": "# Fixed\n- a", "prerelease": True, "assets": [asset]}
    release["html_url"] = "https://github.com/o/r/releases/tag/v2"
    hosts.add(f"{REPO}/releases", [release], headers={"Link": '<x>; rel="next"'})
    hosts.add(f"{REPO}/releases/tags/v2", release)
    hosts.add(f"{REPO}/releases/latest", release)
    parts = "## v2 · prerelease", "### Fixed"
    assert in_order(await read("github.com/o/r/releases"), *parts, "tag/v2", "releases?page=2")
    for which in ("tag/v2", "latest"):
        assert in_order(await read(f"github.com/o/r/releases/{which}"), *parts, "releases/r.zip")


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (403, {"message": "API rate limit exceeded"}, "API rate limit exceeded"),
        (200, "<html>", "did not answer in JSON"),
        (200, [1], "unknown form"),
    ],
)
async def test_when_the_api_fails_the_page_is_read(hosts, status, body, said):
    hosts.add(f"{REPO}/issues/1", body, status, {"X-RateLimit-Remaining": "0"})
    hosts.add(f"{REPO}/issues/1/comments", [])
    hosts.add("github.com/o/r/issues/1", PAGE)
    text = await read("github.com/o/r/issues/1")
    assert "with all of its words" in text and said in text


async def test_a_denied_source_is_not_asked(hosts, monkeypatch):
    monkeypatch.setenv("WEBTOOLS_DENY_HOSTS", RAW)
    hosts.add("github.com/o/r/blob/main/a.py", PAGE)
    assert "with all of its words" in await read("github.com/o/r/blob/main/a.py")
    assert len(hosts.server.requests) == 1


@pytest.mark.parametrize("path", ["topics/python", "o", "o/r/wiki", "o/r/issues?q=a"])
async def test_other_pages_of_github_have_no_rule(hosts, path):
    hosts.add(f"github.com/{path}", PAGE)
    assert "with all of its words" in await read(f"github.com/{path}")
    assert len(hosts.server.requests) == 1


async def test_a_missing_page_suggests_gh(hosts):
    assert "gh command" in await read("github.com/o/r/blob/main/none.py")


async def test_the_token_goes_to_the_api_alone_and_is_never_shown(hosts, monkeypatch):
    monkeypatch.setenv("WEBTOOLS_GITHUB_TOKEN", TOKEN)
    hosts.add(f"{API}/echo", {"you sent": TOKEN})
    hosts.add(f"{API}/away", "", 302, {"Location": "https://gitlab.com/there"})
    hosts.add("gitlab.com/there", "Elsewhere.")
    hosts.add(f"{REPO}/contents/a.json?ref=main", {"private": "file"})
    text = await read(f"{API}/echo")
    assert "you sent" in text and TOKEN not in text
    assert hosts.sent("Accept") == {(API, "application/vnd.github+json")}
    assert "Elsewhere." in await read(f"{API}/away")
    assert '{"private": "file"}' in await read("github.com/o/r/blob/main/a.json")
    expected = {(API, f"Bearer {TOKEN}"), (RAW, None), ("gitlab.com", None)}
    assert hosts.sent("Authorization") == expected


def answer(number, score, **more):
    body = f"<h2>Way {number}</h2><pre><code>List&lt;T&gt; a{number};</code></pre>"
    item = {"answer_id": number, "question_id": 5, "score": score, "body": body}
    return item | {"owner": {"display_name": "J&#246;rg"}, "content_license": "CC BY-SA 4.0"} | more


@pytest.fixture
def question(hosts):
    item = {"title": "Why &quot;x&quot;?", "body": "<p>Asked.</p>", "score": 3, "answer_count": 4}
    item |= {"accepted_answer_id": 13, "creation_date": 1700000000}
    hosts.add(f"{SE}/2.3/questions/5?site=stackoverflow&filter=withbody", {"items": [item]})
    answers = [answer(11, 50), answer(12, 7), answer(13, 2, is_accepted=True)]
    hosts.add(f"{SE}/2.3/questions/5/answers", {"items": answers})
    hosts.add(f"{SE}/2.3/answers/12", {"items": [answers[1]]})
    return answers


async def test_a_question_has_its_accepted_and_best_answers_first(question):
    text = await read("stackoverflow.com/questions/5/why-x")
    accepted = "## Accepted answer by Jörg · score 2 · CC BY-SA 4.0"
    parts = '# Why "x"?', "2023-11-14", accepted, "List<T> a13;", "a11;", "a12;", "3 of 4 answers"
    assert in_order(text, *parts)
    text = await read("stackoverflow.com/q/5#11")
    assert "a11;" in text and "a13;" not in text


@pytest.mark.parametrize("path", ["a/12/999", "questions/5/why-x/12"])
async def test_a_link_to_an_answer_puts_it_first(question, path):
    assert in_order(await read(f"stackoverflow.com/{path}"), "Asked.", "a12;", "a13;", "a11;")


async def test_an_accepted_answer_beyond_the_first_page_is_fetched(hosts, question, monkeypatch):
    monkeypatch.setattr(stackexchange, "MAX_ANSWERS", 2)
    hosts.add(f"{SE}/2.3/questions/5/answers", {"items": question[:2]})
    hosts.add(f"{SE}/2.3/answers/13", {"items": question[2:]})
    assert in_order(await read("stackoverflow.com/q/5"), "a13;", "a11;")


async def test_a_backoff_binds_its_own_method_also_in_later_sessions(hosts, question):
    hosts.add(f"{SE}/2.3/answers/12", {"items": [question[1]], "backoff": 30})
    hosts.add("stackoverflow.com/a/11", PAGE)
    assert "a13;" in await read("stackoverflow.com/a/12")
    text = await read("stackoverflow.com/a/11")
    assert "with all of its words" in text and "pause" in text
    assert not any("answers/11" in request.path for request in hosts.server.requests)


async def test_comments_follow_their_post(hosts, question):
    said = {"body": "Wrong since <code>v2</code>.", "score": 9, "owner": {"display_name": "cy"}}
    comments = {"items": [said | {"post_id": 13, "comment_id": 1}], "has_more": True}
    hosts.add(f"{SE}/2.3/posts/5;13;11;12/comments", comments)
    parts = "a13;", "- Comment by cy · score 9: Wrong since `v2`.", "a11;", "Only the 100 comments"
    assert in_order(await read("stackoverflow.com/q/5"), *parts)


async def test_a_duplicate_leads_to_its_original(hosts):
    item = {"title": "Again", "body": "<p>Asked.", "score": 0, "closed_reason": "Duplicate"}
    details = {"closed_details": {"original_questions": [{"question_id": 2, "title": "First"}]}}
    hosts.add(f"{SE}/2.3/questions/5", {"items": [item]})
    hosts.add(f"{SE}/2.3/questions/5/answers", {"items": []})
    hosts.add(f"{SE}/2.3/filters/create", {"items": [{"filter": "made"}]})
    hosts.add(f"{SE}/2.3/questions/5?site=stackoverflow&filter=made", {"items": [item | details]})
    text = await read("stackoverflow.com/q/5")
    assert "Duplicate of: [First](https://stackoverflow.com/questions/2)" in text


async def test_when_the_api_and_the_page_both_fail_both_reasons_are_given(hosts):
    hosts.add(f"{REPO}/releases", {"message": "Server on fire"}, 500)
    hosts.add("github.com/o/r/releases", "Wait", 403, {"cf-mitigated": "challenge"})
    text = await read("github.com/o/r/releases")
    assert "check for bots" in text and "Server on fire" in text


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("commit/abc1234", "github.com/o/r/commit/abc1234.patch"),
        ("pull/2/commits/abc1234", "github.com/o/r/commit/abc1234.patch"),
        ("commit/abc1234", f"{REPO}/commits/abc1234"),
        ("compare/v1...fix/x", "github.com/o/r/compare/v1...fix/x.diff"),
    ],
)
async def test_commits_and_comparisons_are_diffs(hosts, path, source):
    hosts.add(source, "diff --git a/a b/a\n-old\n+new\n")
    assert "-old\n+new" in await read(f"github.com/o/r/{path}")


async def test_a_spent_rate_limit_is_told_and_not_tried_again(hosts):
    limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": int(time.time()) + 1170}
    hosts.add(f"{REPO}/releases", {"message": "API rate limit exceeded"}, 403, limit)
    for _ in range(2):
        assert "resets in 20 minutes" in await read("github.com/o/r/releases")
    assert [request.headers["Host"] for request in hosts.server.requests].count(API) == 1


async def test_a_refused_token_is_left_out_and_a_limited_raw_host_passed_by(hosts, monkeypatch):
    def route(handler):
        refused = "Authorization" in handler.headers
        handler.reply('{"public": "file"}', "application/json", 403 if refused else 200)

    monkeypatch.setenv("WEBTOOLS_GITHUB_TOKEN", TOKEN)
    hosts.add(f"{RAW}/o/r/main/a.json", "Slow down", 429)
    hosts.server.routes["/repos/o/r/contents/a.json"] = route
    assert '{"public": "file"}' in await read("github.com/o/r/blob/main/a.json")


async def test_a_refusal_that_asks_for_a_contact_names_the_setting(hosts):
    hosts.add("gitlab.com/wiki", "Please set a user-agent and respect our robot policy.", 403)
    assert "the user can set contact" in await read("gitlab.com/wiki")


async def test_a_gitlab_file_is_raw_and_a_sign_in_page_is_not_it(hosts):
    hosts.add("gitlab.com/g/s/r/-/raw/main/A.java", "List<String> a;")
    assert "List<String> a;" in await read("gitlab.com/g/s/r/-/blob/main/A.java?ref_type=heads")
    hosts.add("gitlab.com/g/p/-/raw/main/a", "", 302, {"Location": "/users/sign_in"})
    hosts.add("gitlab.com/users/sign_in", PAGE, content_type="text/html")
    assert "Error:" in await read("gitlab.com/g/p/-/blob/main/a")


async def test_an_arxiv_abstract_offers_its_paper(hosts):
    hosts.add("arxiv.org/abs/hep-th/9901001v2", PAGE)
    text = await read("arxiv.org/abs/hep-th/9901001v2")
    assert "[Full paper (PDF)](https://arxiv.org/pdf/hep-th/9901001v2)" in text
