// A client-rendered catalogue: each route asks a JSON API for its article.
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter, Link, Route, Routes, useParams } from 'react-router-dom';

function Article() {
  const { id = 0 } = useParams();
  const [article, setArticle] = useState();
  useEffect(() => {
    fetch(`/api/articles/${id}`)
      .then((response) => response.json())
      .then(setArticle);
  }, [id]);
  if (article === undefined) return <p>Loading</p>;
  return (
    <main>
      <h1>{article.title}</h1>
      {article.paragraphs.map((text) => (
        <p key={text}>{text}</p>
      ))}
      <ul>
        {article.related.map((other) => (
          <li key={other}>
            <Link to={`/articles/${other}`}>Article {other}</Link>
          </li>
        ))}
      </ul>
    </main>
  );
}

createRoot(document.getElementById('root')).render(
  <BrowserRouter>
    <nav>
      <Link to="/">Home</Link>
    </nav>
    <Routes>
      <Route path="/" element={<Article />} />
      <Route path="/articles/:id" element={<Article />} />
    </Routes>
  </BrowserRouter>,
);
