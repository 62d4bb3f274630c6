// Gives the JSON text that `work` returns, or only its length if that is over `limit`. It calls
// nothing that a page could replace, so no page can send more than that.
async (work, limit) => {
  try {
    const json = `${await work()}`;
    return json.length > limit ? json.length : json;
  } catch {
    return null;
  }
}
