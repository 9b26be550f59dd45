/** As much of GitHub's API as the example calls. It drops its answer to the first comment, as a network might. */
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

const { port } = new URL(process.env.GITHUB_API_URL)
const comments = []

createServer(async (request, response) => {
  const [, issue, part = ''] = request.url.match(/\/issues\/(\d+)(\/\w+)?/) ?? []
  const answer = (status, body) => response.writeHead(status).end(JSON.stringify(body))
  switch (issue && `${request.method} ${part}`) {
    case 'POST /labels':
      console.log(`Labelled #${issue}: ${(await json(request)).labels}`)
      return answer(200, [])
    case 'PATCH ':
      console.log(`Closed #${issue}`)
      return answer(200, {})
    case 'GET /comments':
      return answer(200, comments)
    case 'POST /comments': {
      const comment = { id: comments.length + 1, body: (await json(request)).body }
      comments.push(comment)
      console.log(`Comment on #${issue}: ${comment.body.split('\n')[0]}`)
      return comment.id === 1 ? response.destroy() : answer(201, comment)
    }
    default:
      return answer(404, { message: 'Not Found' })
  }
}).listen(Number(port), '127.0.0.1', () => console.log('The stand-in for GitHub is listening'))
