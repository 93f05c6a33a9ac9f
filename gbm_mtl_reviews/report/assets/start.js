// Shows the data that page.py put into this file.
{
  const unpacked = (packed) => {
    const binary = atob(packed);
    const bytes = new Uint8Array(binary.length);
    for (let place = 0; place < bytes.length; place++) bytes[place] = binary.charCodeAt(place);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  };
  const show = ([data, ...blocks]) => {
    for (const name of ["text", "cells"]) data.reviews[name] = blocks.flatMap((block) => block[name]);
    reportPage.mount(document.getElementById("report"), data);
  };
  const parts = [...document.querySelectorAll("script[type='application/json']")].map((each) => JSON.parse(each.text));
  const isPacked = (part) => typeof part === "string";
  if (parts.some(isPacked)) Promise.all(parts.map((part) => (isPacked(part) ? unpacked(part) : part))).then(show);
  else show(parts);
}
